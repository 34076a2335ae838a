# Replicas on your own Redis and S3, which the secret "rasterd" names: see docs/replicas.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: rasterd
spec:
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: rasterd
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    metadata:
      labels: *labels
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "8080"}
    spec:
      terminationGracePeriodSeconds: 65 # more than --drain-delay, --timeout and --client-timeout together
      automountServiceAccountToken: false
      enableServiceLinks: false # their variables would begin with RASTERD_ too
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: *labels}
      containers:
        - name: rasterd
          image: registry.example/rasterd:0.2.0 # built from docker/Dockerfile
          ports:
            - {name: http, containerPort: 8080}
          env:
            - {name: RASTERD_DRAIN_DELAY, value: "10"} # until the Service has stopped sending requests
            # The range of your ingress controller's or load balancer's addresses. Narrow it to yours.
            - {name: RASTERD_TRUSTED_PROXY, value: 10.0.0.0/8}
          envFrom:
            - secretRef: {name: rasterd}
          resources: # rasterd takes its --threads and --max-memory from the limits
            requests: {cpu: "2", memory: 4Gi}
            limits: {cpu: "2", memory: 4Gi}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: rasterd
spec:
  selector:
    app.kubernetes.io/name: rasterd
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: rasterd
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: rasterd
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: rasterd
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: rasterd}
  minReplicas: 2
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
