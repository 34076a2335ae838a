openapi: 3.1.0
info:
  title: rasterd
  version: "1"
  summary: Send a JSON scene or a model file, and get a picture or its statistics.
  description: |
    A body is known by its content, not by its `Content-Type` or file name. A model file stands for the scene
    `{"objects": [{"model": <that file>}]}`.

    A query option sets one field of the scene, by one of the short names listed here or by its dotted path,
    as in `?render.antialias=none` or `?objects.0.position=0,1,0`.

    With `--api-key` or `--signing-key`, all of `/v1` needs a key or a signature. Every response has an
    `X-Request-Id`, and a method that a route does not take gets 405 with `Allow`.
  license:
    name: MIT
    identifier: MIT
servers:
  - url: .
    description: The server that this file came from.
security:
  - {}
  - apiKey: []
tags:
  - name: render
    description: Pictures and their statistics.
  - name: assets
    description: Models and images that are sent once and named by id afterwards.
  - name: jobs
    description: Renders that are answered later, and may take longer.
  - name: operation
    description: For load balancers and monitoring. These need no key.
  - name: site
    description: The playground, the client and the descriptions of the interface. These need no key, and have an ETag.

paths:
  /v1/render:
    post:
      operationId: render
      tags: [render]
      summary: Draw a scene or a model
      parameters:
        - $ref: "#/components/parameters/model"
        - $ref: "#/components/parameters/width"
        - $ref: "#/components/parameters/height"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/pass"
        - $ref: "#/components/parameters/quality"
        - $ref: "#/components/parameters/views"
        - $ref: "#/components/parameters/layout"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/fps"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/background"
        - $ref: "#/components/parameters/ground"
        - $ref: "#/components/parameters/azimuth"
        - $ref: "#/components/parameters/elevation"
        - $ref: "#/components/parameters/fov"
        - $ref: "#/components/parameters/color"
        - $ref: "#/components/parameters/up"
        - $ref: "#/components/parameters/animation"
        - $ref: "#/components/parameters/time"
        - $ref: "#/components/parameters/variant"
        - $ref: "#/components/parameters/plate"
      requestBody: {$ref: "#/components/requestBodies/SceneOrModel"}
      responses:
        "200":
          description: The picture, or a zip of views and passes. Accept picks its format if none is named.
          headers:
            Server-Timing: {$ref: "#/components/headers/ServerTiming"}
            Rasterd-Warnings: {$ref: "#/components/headers/Warnings"}
            Rasterd-Camera: {$ref: "#/components/headers/Camera"}
            Rasterd-Scale: {$ref: "#/components/headers/Scale"}
          content:
            image/png: {}
            image/jpeg: {}
            image/webp: {}
            application/x-npy: {}
            application/zip: {}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/Unsupported"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Damaged"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}
    get:
      operationId: renderStored
      tags: [render]
      summary: Draw a stored model, for an img element or a CDN
      security:
        - {}
        - apiKey: []
        - signature: []
      parameters:
        - $ref: "#/components/parameters/model"
        - $ref: "#/components/parameters/width"
        - $ref: "#/components/parameters/height"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/pass"
        - $ref: "#/components/parameters/quality"
        - $ref: "#/components/parameters/views"
        - $ref: "#/components/parameters/layout"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/fps"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/background"
        - $ref: "#/components/parameters/ground"
        - $ref: "#/components/parameters/azimuth"
        - $ref: "#/components/parameters/elevation"
        - $ref: "#/components/parameters/fov"
        - $ref: "#/components/parameters/color"
        - $ref: "#/components/parameters/up"
        - $ref: "#/components/parameters/animation"
        - $ref: "#/components/parameters/time"
        - $ref: "#/components/parameters/variant"
        - $ref: "#/components/parameters/plate"
        - name: expires
          in: query
          description: The time, in Unix seconds, after which a signed URL is refused.
          schema: {type: integer}
        - name: tenant
          in: query
          description: The tenant whose signing key signed the URL; by default that of --signing-key.
          schema: {type: string}
        - name: v
          in: query
          description: Ignored. Changing it makes caches fetch the picture again.
          schema: {type: string}
        - name: If-None-Match
          in: header
          description: The ETag of a picture that the client has.
          schema: {type: string}
      responses:
        "200":
          description: The picture.
          headers:
            ETag:
              required: true
              schema: {type: string}
            Cache-Control:
              required: true
              schema: {type: string}
            Server-Timing: {$ref: "#/components/headers/ServerTiming"}
            Rasterd-Warnings: {$ref: "#/components/headers/Warnings"}
            Rasterd-Camera: {$ref: "#/components/headers/Camera"}
            Rasterd-Scale: {$ref: "#/components/headers/Scale"}
          content:
            image/png: {}
            image/jpeg: {}
            image/webp: {}
            application/x-npy: {}
            application/zip: {}
        "304":
          description: The client's picture is still right.
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "415": {$ref: "#/components/responses/Unsupported"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Damaged"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}

  /v1/stats:
    post:
      operationId: stats
      tags: [render]
      summary: Draw a scene or a model, and answer with statistics instead of the picture
      parameters:
        - $ref: "#/components/parameters/model"
        - $ref: "#/components/parameters/width"
        - $ref: "#/components/parameters/height"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/pass"
        - $ref: "#/components/parameters/quality"
        - $ref: "#/components/parameters/views"
        - $ref: "#/components/parameters/layout"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/fps"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/background"
        - $ref: "#/components/parameters/ground"
        - $ref: "#/components/parameters/azimuth"
        - $ref: "#/components/parameters/elevation"
        - $ref: "#/components/parameters/fov"
        - $ref: "#/components/parameters/color"
        - $ref: "#/components/parameters/up"
        - $ref: "#/components/parameters/animation"
        - $ref: "#/components/parameters/time"
        - $ref: "#/components/parameters/variant"
        - $ref: "#/components/parameters/plate"
      requestBody: {$ref: "#/components/requestBodies/SceneOrModel"}
      responses:
        "200":
          description: The statistics.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Statistics"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/Unsupported"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Damaged"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}

  /v1/query:
    post:
      operationId: query
      tags: [render]
      summary: Pick pixels, cast rays, find collisions and measure objects
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Queries"}
          multipart/form-data:
            schema:
              description: The document, and the files that its scene names.
              type: object
              required: [scene]
              properties:
                scene: {$ref: "#/components/schemas/Queries"}
      responses:
        "200":
          description: A result for each query, in order.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Results"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/Unsupported"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Damaged"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}

  /v1/assets:
    post:
      operationId: storeAsset
      tags: [assets]
      summary: Store a model, a zip of a model's files, an image or an .hdr environment
      parameters:
        - name: ttl
          in: query
          description: Seconds to keep it, which never shorten an earlier upload's life. Left out, until deleted.
          schema: {type: integer, minimum: 1, maximum: 1000000000}
      requestBody:
        required: true
        content:
          application/octet-stream: {}
      responses:
        "200": {$ref: "#/components/responses/Asset"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/Unsupported"}
        "422": {$ref: "#/components/responses/Invalid"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}
        "507": {$ref: "#/components/responses/StoreFull"}
    get:
      operationId: listAssets
      tags: [assets]
      summary: List the stored assets
      description: A server with no key answers only if it listens on loopback.
      parameters:
        - name: limit
          in: query
          description: The most assets on one page.
          schema: {type: integer, minimum: 1, maximum: 1000, default: 100}
        - name: after
          in: query
          description: The `next` of the page before.
          schema: {$ref: "#/components/schemas/AssetId"}
      responses:
        "200":
          description: One page, in order by id.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/AssetPage"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "422": {$ref: "#/components/responses/Invalid"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/assets/{id}:
    parameters:
      - name: id
        in: path
        required: true
        schema: {$ref: "#/components/schemas/AssetId"}
    get:
      operationId: describeAsset
      tags: [assets]
      summary: Describe an asset
      responses:
        "200": {$ref: "#/components/responses/Asset"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Damaged"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}
    head:
      operationId: checkAsset
      tags: [assets]
      summary: Ask whether an asset is stored
      responses:
        "200":
          description: It is stored.
        "401":
          description: There is no valid key.
        "403":
          description: The host is not allowed.
        "404":
          description: It is not stored.
        "503":
          description: A queue is full, the server is draining, or a store or the job queue is out of order.
    delete:
      operationId: deleteAsset
      tags: [assets]
      summary: Delete an asset
      description: A server with no key does so only if it listens on loopback.
      responses:
        "204":
          description: It is gone from every replica.
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /v1/assets/{id}/keep:
    parameters:
      - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/AssetId"}}
    post:
      operationId: keepAsset
      tags: [assets]
      summary: Keep a stored asset as if it had been sent again
      description: Ask this before an upload. Unlike `HEAD`, it makes sure that the asset will not expire too soon.
      parameters:
        - name: ttl
          in: query
          description: As for an upload.
          schema: {type: integer, minimum: 1, maximum: 1000000000}
      responses:
        "200": {$ref: "#/components/responses/Asset"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "422": {$ref: "#/components/responses/Invalid"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}
        "507": {$ref: "#/components/responses/StoreFull"}

  /v1/jobs:
    post:
      operationId: addJob
      tags: [jobs]
      summary: Draw a scene or a model in the background
      description: The request is checked at once, as `POST /v1/render` would check it.
      parameters:
        - $ref: "#/components/parameters/model"
        - $ref: "#/components/parameters/width"
        - $ref: "#/components/parameters/height"
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/pass"
        - $ref: "#/components/parameters/quality"
        - $ref: "#/components/parameters/views"
        - $ref: "#/components/parameters/layout"
        - $ref: "#/components/parameters/columns"
        - $ref: "#/components/parameters/fps"
        - $ref: "#/components/parameters/view"
        - $ref: "#/components/parameters/background"
        - $ref: "#/components/parameters/ground"
        - $ref: "#/components/parameters/azimuth"
        - $ref: "#/components/parameters/elevation"
        - $ref: "#/components/parameters/fov"
        - $ref: "#/components/parameters/color"
        - $ref: "#/components/parameters/up"
        - $ref: "#/components/parameters/animation"
        - $ref: "#/components/parameters/time"
        - $ref: "#/components/parameters/variant"
        - $ref: "#/components/parameters/plate"
      requestBody: {$ref: "#/components/requestBodies/SceneOrModel"}
      responses:
        "202":
          description: The job is stored, and will be finished even if this server dies.
          headers:
            Location:
              required: true
              schema: {type: string}
          content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "415": {$ref: "#/components/responses/Unsupported"}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Damaged"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}
        "507": {$ref: "#/components/responses/StoreFull"}

  /v1/jobs/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/JobId"}}
    get:
      operationId: describeJob
      tags: [jobs]
      summary: Ask how a job stands
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Damaged"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}
    delete:
      operationId: cancelJob
      tags: [jobs]
      summary: Cancel a job
      description: A job that has ended stays as it is.
      responses:
        "200": {$ref: "#/components/responses/Job"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Damaged"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}

  /v1/jobs/{id}/events:
    parameters:
      - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/JobId"}}
    get:
      operationId: followJob
      tags: [jobs]
      summary: Follow a job
      responses:
        "200":
          description: Server-sent events, each with a Job as its data, at once and after each change until the job ends.
          content:
            text/event-stream: {}
        "204":
          description: "`Last-Event-ID` is that of the job's last event, so there is nothing more to tell."
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "500": {$ref: "#/components/responses/Damaged"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}

  /v1/jobs/{id}/result:
    parameters:
      - {name: id, in: path, required: true, schema: {$ref: "#/components/schemas/JobId"}}
    get:
      operationId: fetchResult
      tags: [jobs]
      summary: Fetch a job's result
      parameters:
        - {name: Range, in: header, description: One range of bytes., schema: {type: string}}
        - {name: If-Range, in: header, description: The result's `ETag`., schema: {type: string}}
        - {name: If-None-Match, in: header, description: The result's `ETag`., schema: {type: string}}
        - {name: If-Match, in: header, description: The result's `ETag`., schema: {type: string}}
      responses:
        "200":
          description: What `POST /v1/render` would have given.
          headers:
            Server-Timing: {$ref: "#/components/headers/ServerTiming"}
            Rasterd-Warnings: {$ref: "#/components/headers/Warnings"}
            Rasterd-Camera: {$ref: "#/components/headers/Camera"}
            Rasterd-Scale: {$ref: "#/components/headers/Scale"}
          content:
            image/png: {}
            image/jpeg: {}
            image/webp: {}
            application/x-npy: {}
            application/zip: {}
        "206":
          description: The bytes that `Range` asks for.
          headers:
            Content-Range: {required: true, schema: {type: string}}
          content:
            image/png: {}
            image/jpeg: {}
            image/webp: {}
            application/x-npy: {}
            application/zip: {}
        "304": {$ref: "#/components/responses/NotModified"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/NoResult"}
        "412": {$ref: "#/components/responses/PreconditionFailed"}
        "416":
          description: The range lies outside the result.
          content:
            application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}
        "422": {$ref: "#/components/responses/Invalid"}
        "500": {$ref: "#/components/responses/Damaged"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}
    delete:
      operationId: deleteResult
      tags: [jobs]
      summary: Delete a job's result before it expires
      responses:
        "204":
          description: It is gone.
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "409": {$ref: "#/components/responses/NoResult"}
        "500": {$ref: "#/components/responses/Damaged"}
        "503": {$ref: "#/components/responses/Unavailable"}
        "504": {$ref: "#/components/responses/TimedOut"}

  /healthz:
    get:
      operationId: health
      tags: [operation]
      summary: Ask whether the process is alive
      security: []
      responses:
        "200":
          description: It is.
          content:
            text/plain: {}
        "403": {$ref: "#/components/responses/Forbidden"}

  /readyz:
    get:
      operationId: readiness
      tags: [operation]
      summary: Ask whether the server takes work
      security: []
      responses:
        "200":
          description: It does.
          content:
            text/plain: {}
        "403": {$ref: "#/components/responses/Forbidden"}
        "503": {$ref: "#/components/responses/Unavailable"}

  /metrics:
    get:
      operationId: metrics
      tags: [operation]
      summary: Read the counters and histograms
      description: With an API key, the response also has the series of that key's tenant.
      security: []
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain: {}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404":
          description: From the balancer of docker/nginx.conf, which does not pass this route on.
          content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}

  /:
    get:
      operationId: playground
      tags: [site]
      summary: Open the playground
      security: []
      responses:
        "200":
          description: The page.
          content:
            text/html: {}
        "304": {$ref: "#/components/responses/NotModified"}
        "403": {$ref: "#/components/responses/Forbidden"}

  /reference:
    get:
      operationId: reference
      tags: [site]
      summary: Read this reference as a page
      security: []
      responses:
        "200":
          description: The page.
          content:
            text/html: {}
        "304": {$ref: "#/components/responses/NotModified"}
        "403": {$ref: "#/components/responses/Forbidden"}

  /playground/{id}:
    parameters:
      - {name: id, in: path, required: true, description: The file's name., schema: {type: string}}
    get:
      operationId: playgroundFile
      tags: [site]
      summary: Fetch a part of those two pages
      security: []
      responses:
        "200":
          description: The file.
          content:
            text/javascript: {}
            text/css: {}
            image/svg+xml: {}
        "304": {$ref: "#/components/responses/NotModified"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}

  /client/rasterd.js:
    get:
      operationId: client
      tags: [site]
      summary: Import the JavaScript client
      security: []
      responses:
        "200":
          description: An ES module, which a page of any origin may import.
          content:
            text/javascript: {}
        "304": {$ref: "#/components/responses/NotModified"}
        "403": {$ref: "#/components/responses/Forbidden"}

  /examples:
    get:
      operationId: listExamples
      tags: [site]
      summary: List the example scenes
      security: []
      responses:
        "200":
          description: Their file names.
          content:
            application/json: {schema: {type: array, items: {type: string}}}
        "304": {$ref: "#/components/responses/NotModified"}
        "403": {$ref: "#/components/responses/Forbidden"}

  /examples/{id}:
    parameters:
      - {name: id, in: path, required: true, description: A name from the list., schema: {type: string}}
    get:
      operationId: example
      tags: [site]
      summary: Fetch an example scene
      security: []
      responses:
        "200":
          description: The scene.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Scene"}}
        "304": {$ref: "#/components/responses/NotModified"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}

  /scene.schema.json:
    get:
      operationId: sceneSchema
      tags: [site]
      summary: Fetch the JSON Schema of a scene
      security: []
      responses:
        "200":
          description: For a scene's `$schema`, by which editors complete and check it.
          content:
            application/schema+json: {}
        "304": {$ref: "#/components/responses/NotModified"}
        "403": {$ref: "#/components/responses/Forbidden"}

  /openapi.yaml:
    get:
      operationId: specification
      tags: [site]
      summary: Fetch the OpenAPI description
      security: []
      responses:
        "200":
          description: It describes all of these routes.
          content:
            application/yaml: {}
        "304": {$ref: "#/components/responses/NotModified"}
        "403": {$ref: "#/components/responses/Forbidden"}

  /openapi.json:
    get:
      operationId: specificationAsJson
      tags: [site]
      summary: Fetch the OpenAPI description as JSON
      security: []
      responses:
        "200":
          description: It describes all of these routes.
          content:
            application/json: {}
        "304": {$ref: "#/components/responses/NotModified"}
        "403": {$ref: "#/components/responses/Forbidden"}

components:
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
      description: One of the server's `--api-key` values.
    signature:
      type: apiKey
      in: query
      name: signature
      description: The last option of the URL. The hex HMAC-SHA256, under `--signing-key`, of the path and query before it.

  headers:
    ServerTiming:
      description: Milliseconds spent in `queue`, `load`, `prepare`, `render` and `encode`.
      required: true
      schema: {type: string}
    Warnings:
      description: How many warnings the picture has, if any. `/v1/stats` gives their text.
      schema: {type: integer, minimum: 1}
    Camera:
      description: The camera of a single picture as JSON, with `intrinsics` and `world_to_camera` as OpenCV means them.
      schema: {type: string}
    Scale:
      description: For a 16-bit PNG, `scale` and `offset` as JSON. A sample stands for offset + scale × sample.
      schema: {type: string}

  requestBodies:
    SceneOrModel:
      description: A scene, a model file, a zip of a model's files, or a form with a scene and the files that it names.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Scene"}
          example: {objects: [{shape: torus, material: {color: tomato, opacity: 0.6}}]}
        application/octet-stream: {}
        multipart/form-data:
          schema:
            type: object
            properties:
              scene: {$ref: "#/components/schemas/Scene"}
            additionalProperties: {type: string, contentMediaType: application/octet-stream}

  responses:
    Asset:
      description: The asset's id, and what was found in it.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Asset"}
    Job:
      description: The job as it stands.
      content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}
    NotModified:
      description: The client's copy, named in If-None-Match, is still right.
    NoResult:
      description: The job is not done. The detail gives its status, and why it failed if it did.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Malformed:
      description: The body is not well-formed, or the HTTP framing is ambiguous.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Unauthorized:
      description: There is no valid key.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Forbidden:
      description: A signature is bad or expired, or an origin, host or URL is not allowed.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    NotFound:
      description: There is no such asset, job, result or file.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    TooLarge:
      description: The body is past the limit.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Unsupported:
      description: The body is in no format that rasterd reads.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Invalid:
      description: An unknown key, a bad value, a damaged model, an unknown asset id, or work past a limit.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    PreconditionFailed:
      description: If-Match does not name the current ETag.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Damaged:
      description: Stored data failed verification. Upload the asset again, or submit the job again.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Unavailable:
      description: The queue or the memory is full, the server is draining, or the store is out of order.
      headers:
        Retry-After:
          description: Seconds to wait.
          required: true
          schema: {type: integer}
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    TimedOut:
      description: The work passed its deadline and was stopped.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}
    StoreFull:
      description: The store is full. Nothing is dropped to make room.
      content: {application/problem+json: {schema: {$ref: "#/components/schemas/Problem"}}}

  schemas:
    Problem:
      description: RFC 9457.
      type: object
      required: [type, status, title, detail]
      properties:
        type: {type: string}
        status: {type: integer}
        title: {type: string}
        detail: {type: string, description: What is wrong and what would be right. For a limit it names the flag.}
        pointer: {type: string, description: The JSON Pointer of the scene's field at fault.}
    Warnings:
      type: array
      items:
        type: object
        required: [code, detail]
        properties:
          code: {type: string, examples: [missing-texture]}
          detail: {type: string}
    Count: {type: integer, minimum: 0}
    Point: {type: array, minItems: 3, maxItems: 3, items: {type: number}}
    Bounds:
      description: Null without geometry.
      type: [object, "null"]
      required: [min, max]
      properties:
        min: {$ref: "#/components/schemas/Point"}
        max: {$ref: "#/components/schemas/Point"}
    Statistics:
      description: The ground counts in none of triangles, bounds, coverage and clipped.
      type: object
      additionalProperties: false
      required: [width, height, triangles, lines, points, fragments, clusters, shadows, bounds, coverage, clipped,
                 views, camera, opencv_camera, objects, parts, timings_ms, warnings]
      properties:
        width: {$ref: "#/components/schemas/Count"}
        height: {$ref: "#/components/schemas/Count"}
        triangles:
          description: Over all instances. The total is the sum of the other four.
          type: object
          required: [total, drawn, outside, back_facing, too_small]
          properties:
            total: {$ref: "#/components/schemas/Count"}
            drawn: {$ref: "#/components/schemas/Count"}
            outside: {$ref: "#/components/schemas/Count"}
            back_facing: {$ref: "#/components/schemas/Count"}
            too_small: {$ref: "#/components/schemas/Count"}
          additionalProperties: false
        lines: {$ref: "#/components/schemas/Count"}
        points: {$ref: "#/components/schemas/Count"}
        fragments:
          description: The transparent ones are among the shaded ones.
          type: object
          required: [shaded, transparent]
          properties:
            shaded: {$ref: "#/components/schemas/Count"}
            transparent: {$ref: "#/components/schemas/Count"}
          additionalProperties: false
        layers:
          description: >-
            Translucent surfaces at the centres of pixels: the most in one pixel, and how many in all lie beyond
            `render.layers`.
          type: object
          required: [deepest, left_out]
          properties:
            deepest: {$ref: "#/components/schemas/Count"}
            left_out: {$ref: "#/components/schemas/Count"}
          additionalProperties: false
        clusters:
          description: How often a tile was spared a cluster of triangles because it was hidden there.
          type: object
          required: [occluded]
          properties:
            occluded: {$ref: "#/components/schemas/Count"}
          additionalProperties: false
        shadows:
          type: object
          required: [maps, texels]
          properties:
            maps: {$ref: "#/components/schemas/Count"}
            texels: {$ref: "#/components/schemas/Count"}
          additionalProperties: false
        bounds: {$ref: "#/components/schemas/Bounds"}
        coverage: {type: number, minimum: 0, maximum: 1, description: The share of pixels that show an object.}
        clipped: {type: boolean, description: "Whether something lies outside the picture, or outside near and far."}
        camera: {$ref: "#/components/schemas/Camera", description: "The one used. Sent back, it gives the same picture."}
        opencv_camera: {$ref: "#/components/schemas/Camera", description: The same with intrinsics and world_to_camera.}
        views: {type: integer, minimum: 1, description: How many the request has. All else here is of the first.}
        parts:
          description: What the numbers of the part pass stand for.
          type: array
          items:
            type: object
            required: [id, object, name]
            properties:
              id: {type: integer, minimum: 1, description: Its number in the part pass.}
              object: {type: integer, minimum: 1, description: The id of the object that it belongs to.}
              name: {type: [string, "null"], description: "The node's, or else the child's or the object's."}
        objects:
          description: One for each of the scene's objects. Children count towards their root.
          type: array
          items:
            type: object
            required: [id, name, pixels, box]
            properties:
              id: {type: integer, minimum: 1, description: Its place in objects plus 1.}
              name: {type: [string, "null"]}
              pixels: {type: integer, minimum: 0, description: The pixels at whose centre it is the nearest surface.}
              box:
                description: x, y, width and height of those pixels.
                type: array
                minItems: 4
                maxItems: 4
                items: {$ref: "#/components/schemas/Count"}
        timings_ms:
          type: object
          required: [queue, load, prepare, render]
          properties:
            queue: {type: number, minimum: 0}
            load: {type: number, minimum: 0}
            prepare: {type: number, minimum: 0}
            render: {type: number, minimum: 0}
          additionalProperties: false
        warnings: {$ref: "#/components/schemas/Warnings"}
    Results:
      type: object
      additionalProperties: false
      required: [results, warnings]
      properties:
        results:
          type: array
          items:
            anyOf:
              - {$ref: "#/components/schemas/Hit"}
              - {$ref: "#/components/schemas/Measures"}
        warnings: {$ref: "#/components/schemas/Warnings"}
    Hit:
      description: The result of a pick, a ray, a collision or a sweep. A miss has only `hit`, or empty `pairs` too.
      type: object
      additionalProperties: false
      required: [hit]
      properties:
        hit: {type: boolean}
        object: {type: integer, description: The id of the object that was met.}
        part: {type: integer, description: As in the part pass.}
        triangle: {type: [integer, "null"], description: "From 0 within the part; null on a line, a point or a cap."}
        distance: {type: number, description: From the camera or the ray's origin.}
        depth: {type: number, description: "Of a pick, along the view axis."}
        position: {$ref: "#/components/schemas/Point"}
        normal: {$ref: "#/components/schemas/Point"}
        back_face: {type: boolean}
        time: {type: number, minimum: 0, maximum: 1, description: Of a sweep's first contact.}
        pairs:
          description: Of a collision without `objects`.
          type: array
          items: {type: array, minItems: 2, maxItems: 2, items: {type: integer}}
    Measures:
      description: An object's, in world space. The five bounding volumes are null without geometry.
      type: object
      additionalProperties: false
      required: [triangles, watertight, area, volume, volume_estimate, unit, aabb, sphere, obb, k_dop, capsule]
      properties:
        triangles: {$ref: "#/components/schemas/Count"}
        watertight: {type: boolean}
        area: {type: number}
        volume: {type: [number, "null"], description: Null unless it is watertight.}
        volume_estimate: {type: number, description: The volume with any holes capped.}
        unit: {type: [string, "null"], description: "The length unit that its model files declare, such as mm; or null."}
        aabb: {$ref: "#/components/schemas/Bounds"}
        sphere:
          type: [object, "null"]
          required: [center, radius]
          properties:
            center: {$ref: "#/components/schemas/Point"}
            radius: {type: number}
        obb:
          type: [object, "null"]
          required: [center, axes, size]
          properties:
            center: {$ref: "#/components/schemas/Point"}
            axes: {type: array, minItems: 3, maxItems: 3, items: {$ref: "#/components/schemas/Point"}}
            size: {$ref: "#/components/schemas/Point"}
        k_dop:
          description: The range of a vertex's dot product with each of 13 directions.
          type: [array, "null"]
          items:
            type: object
            required: [direction, min, max]
            properties:
              direction: {$ref: "#/components/schemas/Point"}
              min: {type: number}
              max: {type: number}
        capsule:
          type: [object, "null"]
          required: [from, to, radius]
          properties:
            from: {$ref: "#/components/schemas/Point"}
            to: {$ref: "#/components/schemas/Point"}
            radius: {type: number}
    JobId: {type: string, pattern: "^[0-9a-fA-F]{64}$", description: Cannot be guessed.}
    Job:
      type: object
      additionalProperties: false
      required: [id, status, progress]
      properties:
        id: {$ref: "#/components/schemas/JobId"}
        status: {type: string, enum: [queued, running, done, failed, cancelled]}
        progress: {type: number, minimum: 0, maximum: 1, description: "1 once done; 0 once failed or cancelled."}
        expires: {type: integer, description: "Once it has ended: the Unix time at which it is forgotten."}
        warnings: {$ref: "#/components/schemas/Warnings", description: Once it is done.}
        error:
          description: Once it has failed. As in a Problem.
          type: object
          required: [status, detail, pointer]
          properties:
            status: {type: integer}
            detail: {type: string}
            pointer: {type: [string, "null"]}
    AssetId: {type: string, pattern: "^[0-9a-fA-F]{64}$", description: The SHA-256 of the asset's bytes.}
    Names: {type: array, items: {type: string}, description: An empty string where the file gives no name.}
    Asset:
      description: Width and height are an image's. The keys after them are a model's.
      type: object
      additionalProperties: false
      required: [id, size, type, format, warnings]
      properties:
        id: {$ref: "#/components/schemas/AssetId"}
        size: {type: integer, description: In bytes.}
        type: {type: string, enum: [model, image]}
        format: {type: string, enum: [gltf, obj, stl, ply, 3mf, fbx, dae, 3ds, "off", png, jpeg, webp, hdr, tga, bmp, tiff, gif, dds]}
        warnings: {$ref: "#/components/schemas/Warnings"}
        width: {$ref: "#/components/schemas/Count"}
        height: {$ref: "#/components/schemas/Count"}
        up: {type: string, enum: ["y", "z"], description: The axis that is up by the format's convention.}
        parts: {$ref: "#/components/schemas/Count"}
        triangles: {$ref: "#/components/schemas/Count"}
        lines: {$ref: "#/components/schemas/Count"}
        points: {$ref: "#/components/schemas/Count"}
        lights: {$ref: "#/components/schemas/Count"}
        bounds: {$ref: "#/components/schemas/Bounds", description: "A box around the parts, in the file's own axes."}
        cameras: {$ref: "#/components/schemas/Names"}
        scenes: {$ref: "#/components/schemas/Names"}
        variants: {$ref: "#/components/schemas/Names"}
        animations: {$ref: "#/components/schemas/Names"}
        part_names: {type: array, items: {type: string}, description: "The distinct names of the parts that are drawn, and of the nodes above them."}
        material_names: {type: array, items: {type: string}, description: The distinct names of the materials that are drawn.}
        plate_count: {type: integer, description: "The number of build plates of a 3MF, including empty ones; 0 for other formats."}
        unit: {type: [string, "null"], enum: [um, mm, cm, dm, m, km, in, ft, yd, mi, null], description: "The length unit of the file's coordinates, or null if the file does not state one of these."}
    AssetPage:
      type: object
      required: [assets, next]
      properties:
        assets:
          type: array
          items:
            type: object
            required: [id, size, age, ttl]
            properties:
              id: {$ref: "#/components/schemas/AssetId"}
              size: {type: integer, description: In bytes.}
              age: {type: number, description: Seconds since it was stored.}
              ttl: {type: [number, "null"], description: Seconds left; null if it is kept until deleted.}
        next: {type: [string, "null"], description: The `after` of the next page; null on the last.}

    # Generated from api/scene/tables, from here to the end: run `make schema`.
    Queries:
      description: "A scene, and questions about it."
      type: object
      additionalProperties: false
      required: [scene, queries]
      properties:
        scene: {
          description: "As for a picture.",
          $ref: "#/components/schemas/Scene"}
        queries: {
          description: "Answered in order.",
          type: array, items: {$ref: "#/components/schemas/Query"}}
    Scene:
      description: "Right-handed, with Y up and counter-clockwise front faces."
      type: object
      additionalProperties: false
      properties:
        objects: {
          description: "What there is to see.",
          type: array, items: {$ref: "#/components/schemas/Object"}}
        output: {
          description: "Size, format, passes and views.",
          $ref: "#/components/schemas/Output"}
        camera: {
          description: "The view.",
          $ref: "#/components/schemas/Camera"}
        background: {
          description: "What shows where no object does.",
          anyOf: [{type: string, enum: ["transparent", "environment"]}, {anyOf: [{$ref: "#/components/schemas/ColorName"}, {type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: 0, maximum: 1}}]}], default: "transparent"}
        lights: {
          description: "With neither lights nor environment, the studio lights the scene.",
          type: array, items: {$ref: "#/components/schemas/Light"}}
        environment: {
          description: "Image-based lighting.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Environment"}]}
        ground: {
          description: "A floor that shows only shadow. Left out, on in the studio.",
          type: boolean}
        sections: {
          description: "Planes that cut the scene open; up to 8.",
          type: array, items: {$ref: "#/components/schemas/Section"}}
        render: {
          description: "Quality and technique.",
          $ref: "#/components/schemas/Render"}
        outline: {
          description: "Lines around the objects.",
          anyOf: [{anyOf: [{type: boolean}, {type: string, enum: ["none", "view-angle", "hull", "image", "silhouette"]}]}, {$ref: "#/components/schemas/Outline"}]}
        $schema: {
          description: "Ignored; for editors that complete and check JSON.",
          type: string}
    Query:
      description: "One question about the scene."
      type: object
      additionalProperties: false
      required: [type]
      properties:
        type: {
          description: "What is asked.",
          type: string, enum: ["pick", "ray", "collide", "sweep", "measure"]}
        pixel: {
          description: "The column and the row, from the top left. Fractions are dropped. Only for \"pick\".",
          type: array, minItems: 2, maxItems: 2, items: {type: number, minimum: 0, maximum: 16384}}
        origin: {
          description: "Where the ray starts. Only for \"ray\".",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}}
        direction: {
          description: "The way it goes. Only for \"ray\".",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}}
        near: {
          description: "The least distance at which a hit counts. Only for \"ray\".",
          type: number, minimum: 0, maximum: 1.0e+30, default: 0}
        far: {
          description: "The greatest distance at which a hit counts. Only for \"ray\".",
          type: number, exclusiveMinimum: 0, maximum: 1.0e+30}
        objects: {
          description: "The ids of two objects. Left out, all pairs are tried. Only for \"collide\".",
          type: array, minItems: 2, maxItems: 2, items: {type: number, minimum: 1, maximum: 1.0e+09}}
        using: {
          description: "What stands for each object. Only for \"collide\".",
          type: string, enum: ["mesh", "aabb", "sphere", "obb", "k-dop", "capsule"], default: "mesh"}
        object: {
          description: "An object's id: its place in objects plus 1. Only for \"sweep\" or \"measure\".",
          type: integer, minimum: 1, maximum: 1.0e+09}
        motion: {
          description: "How far the object moves from time 0 to time 1. Only for \"sweep\".",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}}
    Object:
      description: "A piece of geometry, or only a group of children."
      type: object
      additionalProperties: false
      properties:
        shape: {
          description: "A built-in shape, centred on the origin and 1 across.",
          type: string, enum: ["box", "sphere", "plane", "cylinder", "cone", "torus", "capsule"]}
        mesh: {
          description: "Geometry given in place. Not with \"shape\".",
          $ref: "#/components/schemas/Mesh"}
        model: {
          description: "An asset id, a data: URI, the name of a multipart file, or a URL. Not with \"shape\" or \"mesh\".",
          type: string}
        curve: {
          description: "A Bézier curve, as a line or a tube. Not with \"shape\", \"mesh\" or \"model\".",
          $ref: "#/components/schemas/Curve"}
        patches: {
          description: "A surface of Bézier patches. Not with \"shape\", \"mesh\", \"model\" or \"curve\".",
          $ref: "#/components/schemas/Patches"}
        name: {
          description: "Names the object in the statistics.",
          type: string}
        material: {
          description: "For this object, and not its children. Needs \"shape\", \"mesh\", \"model\", \"curve\" or \"patches\".",
          $ref: "#/components/schemas/Material"}
        position: {
          description: "Moves the object, after scale and rotation.",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}, default: [0, 0, 0]}
        rotation: {
          description: "Degrees about X, then Y, then Z.",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}, default: [0, 0, 0]}
        scale: {
          description: "Along the object's own axes; a negative one mirrors.",
          anyOf: [{type: number, minimum: -1.0e+30, maximum: 1.0e+30}, {type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}}], default: [1, 1, 1]}
        matrix: {
          description: "The whole transform. Not with \"position\", \"rotation\" or \"scale\".",
          $ref: "#/components/schemas/Matrix"}
        up: {
          description: "The axis that is up in the geometry. Left out, z for STL and 3MF, else y. Needs \"shape\", \"mesh\", \"model\", \"curve\" or \"patches\".",
          type: string, enum: ["y", "z", "x", "-x", "-y", "-z"]}
        scene: {
          description: "Which of a glTF model's scenes to show. Needs \"model\".",
          anyOf: [{type: string}, {type: integer, minimum: 0}]}
        variant: {
          description: "Which of its material variants. Needs \"model\".",
          anyOf: [{type: string}, {type: integer, minimum: 0}]}
        animation: {
          description: "Which of its animations poses it. Needs \"model\".",
          anyOf: [{type: string}, {type: integer, minimum: 0}]}
        time: {
          description: "Seconds into the animation, or into the first if none is named. Needs \"model\".",
          type: number, minimum: 0, maximum: 1.0e+09, default: 0}
        plate: {
          description: "Which build plate of a slicer's project to show. Left out, the first that is not empty. Needs \"model\".",
          anyOf: [{type: integer, minimum: 1, maximum: 1.0e+06}, {type: string, enum: ["all"]}]}
        light_shadows: {
          description: "Whether the model's own lights cast shadows. Left out, only in a traced picture. Needs \"model\".",
          type: boolean}
        subdivide: {
          description: "Rounds the geometry. Needs \"shape\", \"mesh\", \"model\", \"curve\" or \"patches\".",
          anyOf: [{type: string, enum: ["catmull-clark", "loop"]}, {$ref: "#/components/schemas/Subdivide"}]}
        displacement: {
          description: "Then moves it by a height map. Needs \"shape\", \"mesh\", \"model\", \"curve\" or \"patches\".",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Displacement"}]}
        simplify: {
          description: "Then removes triangles. Needs \"shape\", \"mesh\", \"model\", \"curve\" or \"patches\".",
          $ref: "#/components/schemas/Simplify"}
        lod: {
          description: "Draws it more coarsely where it is small. Left out, it is off. Needs \"shape\", \"mesh\", \"model\", \"curve\" or \"patches\".",
          anyOf: [{type: boolean}, {$ref: "#/components/schemas/Lod"}]}
        cast_shadow: {
          description: "If false, it and its children cast no shadow.",
          type: boolean, default: true}
        receive_shadow: {
          description: "If false, none falls on it or its children.",
          type: boolean, default: true}
        children: {
          description: "Objects that move with this one.",
          type: array, items: {$ref: "#/components/schemas/Object"}}
    Output:
      description: "The picture, or the pictures."
      type: object
      additionalProperties: false
      properties:
        width: {
          description: "In pixels. Left out, it is the height, or 1024.",
          type: integer, minimum: 1, maximum: 16384}
        height: {
          description: "In pixels. Left out, it is the width, or 1024.",
          type: integer, minimum: 1, maximum: 16384}
        format: {
          description: "The file format. Left out, what Accept asks for, or png.",
          type: string, enum: ["png", "jpeg", "webp", "npy"]}
        quality: {
          description: "Of a JPEG or a WebP. A WebP of 100 is lossless.",
          type: integer, minimum: 1, maximum: 100, default: 90}
        pass: {
          description: "What the pixels hold. A list gives a file for each.",
          anyOf: [{type: string, enum: ["color", "depth", "normal", "id", "part", "albedo", "position", "uv", "overdraw", "layers", "stencil", "cascades", "shadow-map"]}, {type: array, minItems: 1, items: {type: string, enum: ["color", "depth", "normal", "id", "part", "albedo", "position", "uv", "overdraw", "layers", "stencil", "cascades", "shadow-map"]}}], default: "color"}
        views: {
          description: "So many views of a turntable, the frames of the models' animations, or a list of cameras and named views.",
          anyOf: [{type: integer, minimum: 1}, {type: string, enum: ["frames"]}, {type: string, enum: ["front", "back", "left", "right", "top", "bottom", "iso"]}, {type: array, minItems: 1, items: {anyOf: [{type: string, enum: ["front", "back", "left", "right", "top", "bottom", "iso"]}, {$ref: "#/components/schemas/Camera"}]}}]}
        layout: {
          description: "How views and passes are joined. Left out, zip if there are several.",
          type: string, enum: ["zip", "sheet", "animation"]}
        columns: {
          description: "Views in each row of a sheet. Left out, as many as rows or so.",
          type: integer, minimum: 1, maximum: 65535}
        fps: {
          description: "Views in a second, of frames and of an animation.",
          type: number, minimum: 0.1, maximum: 240, default: 24}
        light: {
          description: "The place in lights, from 0, of the one whose cascades or shadow map is shown. Left out, the first with shadows.",
          type: integer, minimum: 0, maximum: 1.0e+09}
    Camera:
      description: "What is left out is fitted to the scene."
      type: object
      additionalProperties: false
      properties:
        projection: {
          description: "How depth affects size.",
          type: string, enum: ["perspective", "orthographic"], default: "perspective"}
        view: {
          description: "A side to look from: front is +Z, and right +X. Not with \"position\", \"azimuth\" or \"elevation\".",
          type: string, enum: ["front", "back", "left", "right", "top", "bottom", "iso"]}
        position: {
          description: "Where the camera stands.",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}}
        target: {
          description: "The point in the middle of the picture.",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}}
        up: {
          description: "The direction that is up in the picture.",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}}
        azimuth: {
          description: "Degrees about the target: 0 looks from +Z, 90 from +X. Not with \"position\".",
          type: number, minimum: -1.0e+30, maximum: 1.0e+30}
        elevation: {
          description: "Degrees above the target. Not with \"position\".",
          type: number, minimum: -90, maximum: 90}
        fov: {
          description: "The vertical field of view, in degrees. Only for \"perspective\".",
          type: number, exclusiveMinimum: 0, exclusiveMaximum: 180}
        height: {
          description: "The picture's height in scene units. Only for \"orthographic\".",
          type: number, exclusiveMinimum: 0, maximum: 1.0e+30}
        near: {
          description: "Nothing nearer along the view axis is drawn. Above 0 in perspective.",
          type: number, minimum: 0, maximum: 1.0e+30}
        far: {
          description: "Nothing farther along the view axis is drawn.",
          type: number, exclusiveMinimum: 0, maximum: 1.0e+30}
        margin: {
          description: "The share of the picture that fitting leaves free on each side.",
          type: number, minimum: 0, exclusiveMaximum: 0.5, default: 0.08}
        intrinsics: {
          description: "The lens, in pixels. Not with \"fov\" or \"height\".",
          $ref: "#/components/schemas/Intrinsics"}
        world_to_camera: {
          description: "The pose as OpenCV means it: x to the right, y down, z forward. Not with \"view\", \"position\", \"target\", \"up\", \"azimuth\" or \"elevation\".",
          $ref: "#/components/schemas/Matrix"}
        from_model: {
          description: "Uses this camera of the first model that has it. Not with \"projection\", \"view\", \"position\", \"target\", \"up\", \"azimuth\", \"elevation\", \"fov\", \"margin\", \"intrinsics\" or \"world_to_camera\".",
          anyOf: [{type: string}, {type: integer, minimum: 0}]}
    Light:
      description: "One light."
      type: object
      additionalProperties: false
      properties:
        type: {
          description: "The kind of light.",
          type: string, enum: ["ambient", "directional", "point", "spot"], default: "ambient"}
        color: {
          description: "Multiplies the intensity.",
          anyOf: [{$ref: "#/components/schemas/ColorName"}, {type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: 0, maximum: 1.0e+09}}], default: [1, 1, 1]}
        intensity: {
          description: "1 lights a white matte surface to 1, from 1 unit away.",
          type: number, minimum: 0, maximum: 1.0e+09, default: 1}
        direction: {
          description: "The way the light travels. Only for \"directional\" or \"spot\".",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}, default: [0, -1, 0]}
        position: {
          description: "Where the light is. Only for \"point\" or \"spot\".",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}, default: [0, 0, 0]}
        range: {
          description: "The distance at which the light has faded to nothing. Only for \"point\" or \"spot\".",
          type: number, exclusiveMinimum: 0, maximum: 1.0e+30}
        inner_angle: {
          description: "Degrees from the axis at which the fading begins. Only for \"spot\".",
          type: number, minimum: 0, maximum: 90, default: 0}
        outer_angle: {
          description: "Degrees from the axis at which the light ends. Only for \"spot\".",
          type: number, exclusiveMinimum: 0, maximum: 90, default: 45}
        size: {
          description: "The source's diameter, which softens shadows: in scene units, or for a directional light in degrees. Only for \"directional\", \"point\" or \"spot\".",
          type: number, exclusiveMinimum: 0, maximum: 1.0e+30}
        shadow: {
          description: "Left out, on for directional lights and for those with a size.",
          anyOf: [{type: boolean}, {$ref: "#/components/schemas/Shadow"}]}
    Environment:
      description: "Light from all directions."
      type: object
      additionalProperties: false
      properties:
        source: {
          description: "An image or a Radiance .hdr file, or the built-in studio.",
          type: string, default: "studio"}
        intensity: {
          description: "Multiplies its light.",
          type: number, minimum: 0, maximum: 1.0e+09, default: 1}
        rotation: {
          description: "Degrees about +Y.",
          type: number, minimum: -1.0e+30, maximum: 1.0e+30, default: 0}
        layout: {
          description: "How the image covers the directions. Needs \"source\".",
          type: string, enum: ["equirectangular", "cube", "sphere"], default: "equirectangular"}
    Section:
      description: "A plane that cuts the scene open."
      type: object
      additionalProperties: false
      required: [normal]
      properties:
        normal: {
          description: "Points to the side that is cut away.",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}}
        position: {
          description: "A point of the plane. Left out, the middle of the scene.",
          type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}}
        cap: {
          description: "Closes the cut through each closed surface.",
          type: boolean, default: true}
        color: {
          description: "Of the caps. Left out, each object's own.",
          anyOf: [{$ref: "#/components/schemas/ColorName"}, {type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: 0, maximum: 1}}]}
    Render:
      description: "How the scene is drawn."
      type: object
      additionalProperties: false
      properties:
        method: {
          description: "How the picture is made.",
          type: string, enum: ["raster", "ray-trace", "path-trace", "photon-map"], default: "raster"}
        antialias: {
          description: "How edges are smoothed.",
          type: string, enum: ["msaa4", "none", "msaa2", "msaa8", "ssaa4", "ssaa16", "csaa", "quincunx", "cfaa", "mfaa", "taa", "fxaa", "mlaa"], default: "msaa4"}
        transparency: {
          description: "How transparent surfaces are combined.",
          type: string, enum: ["exact", "depth-peeling", "weighted-average", "weighted-blended", "sorted", "painter", "depth-prepass", "screen-door", "alpha-to-coverage"], default: "exact"}
        layers: {
          description: "How many layers depth peeling keeps. Left out, all.",
          type: integer, minimum: 1, maximum: 65535}
        tone_mapping: {
          description: "How light is brought into the displayable range.",
          type: string, enum: ["neutral", "aces", "none"], default: "neutral"}
        exposure: {
          description: "Multiplies light before tone mapping.",
          type: number, exclusiveMinimum: 0, maximum: 1.0e+09, default: 1}
        ambient_occlusion: {
          description: "Darkens corners and crevices.",
          anyOf: [{anyOf: [{type: boolean}, {type: string, enum: ["none", "ssao", "hbao", "ray-traced"]}]}, {$ref: "#/components/schemas/Occlusion"}]}
        path: {
          description: "Whether surfaces are shaded once all are drawn, or as each is.",
          type: string, enum: ["deferred", "forward"], default: "deferred"}
        depth_prepass: {
          description: "On the forward path, finds all depths first.",
          type: boolean, default: false}
        viewport: {
          description: "Where the camera's view goes. Left out, the whole picture.",
          $ref: "#/components/schemas/Region"}
        scissor: {
          description: "Outside it there is only background.",
          $ref: "#/components/schemas/Region"}
        samples: {
          description: "Paths for each pixel. Left out, 4 for ray-trace, else 32, or at most 1024 with noise. Only for \"ray-trace\", \"path-trace\" or \"photon-map\".",
          type: integer, minimum: 1, maximum: 65536}
        noise: {
          description: "Stops sampling where the error is below this share of white; 0.01 is hard to see. Only for \"path-trace\" or \"photon-map\".",
          type: number, exclusiveMinimum: 0, maximum: 1}
        bounces: {
          description: "How often a path may turn; 0 is direct light only. Left out, 8 for ray-trace, else 64. Only for \"ray-trace\", \"path-trace\" or \"photon-map\".",
          type: integer, minimum: 0, maximum: 1024}
        denoise: {
          description: "Filters out the noise that is left. Only for \"path-trace\" or \"photon-map\".",
          type: boolean, default: true}
        photons: {
          description: "How many are shot for the global map; four times as many are for caustics. Only for \"photon-map\".",
          type: integer, minimum: 1000, maximum: 1.0e+07, default: 100000}
    Outline:
      description: "Lines around all objects, as in a drawing."
      type: object
      additionalProperties: false
      properties:
        method: {
          description: "It is silhouette for true, and in an object that names none.",
          anyOf: [{type: boolean}, {type: string, enum: ["none", "view-angle", "hull", "image", "silhouette"]}], default: "none"}
        color: {
          description: "Of the lines, which are not lit.",
          anyOf: [{$ref: "#/components/schemas/ColorName"}, {type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: 0, maximum: 1}}], default: [0, 0, 0]}
        width: {
          description: "In pixels.",
          type: number, minimum: 0.1, maximum: 64, default: 2}
        crease_angle: {
          description: "For image and silhouette: an edge is drawn where the surface turns by more degrees than this.",
          type: number, minimum: 1, maximum: 179, default: 35}
    Mesh:
      description: "Geometry given in place."
      type: object
      additionalProperties: false
      required: [positions]
      properties:
        mode: {
          description: "What each three, two or one of the vertices make.",
          type: string, enum: ["triangles", "lines", "points"], default: "triangles"}
        positions: {
          description: "x, y and z of each vertex.",
          $ref: "#/components/schemas/Numbers"}
        indices: {
          description: "Vertex numbers from 0. Left out, all in order.",
          $ref: "#/components/schemas/Numbers"}
        polygons: {
          description: "In place of indices, an array of vertex numbers for each face, however many corners it has. Only for \"triangles\". Not with \"indices\".",
          $ref: "#/components/schemas/Numbers"}
        normals: {
          description: "x, y and z for each vertex. Left out, curves are smooth and creases sharp.",
          $ref: "#/components/schemas/Numbers"}
        uvs: {
          description: "u and v for each vertex, from the image's top left.",
          $ref: "#/components/schemas/Numbers"}
        colors: {
          description: "A colour for each vertex, or its linear RGB or RGBA. Multiplies the material's.",
          $ref: "#/components/schemas/VertexColors"}
    Curve:
      description: "A Bézier curve."
      type: object
      additionalProperties: false
      required: [points]
      properties:
        points: {
          description: "x, y and z of each control point. A span starts at the last point of the one before.",
          $ref: "#/components/schemas/Numbers"}
        degree: {
          description: "Of each span: 3 for a piecewise cubic, 1 for a polyline. Left out, all points make one span.",
          type: integer, minimum: 1, maximum: 1000}
        radius: {
          description: "Of a tube around the curve; 0 draws a line.",
          type: number, minimum: 0, maximum: 1.0e+15, default: 0}
    Patches:
      description: "Bézier patches, which are two-sided."
      type: object
      additionalProperties: false
      required: [points]
      properties:
        points: {
          description: "x, y and z of each control point.",
          $ref: "#/components/schemas/Numbers"}
        indices: {
          description: "The point numbers of each patch, row by row, from 0. Left out, all in order.",
          $ref: "#/components/schemas/Numbers"}
        degree: {
          description: "Along a row, and from row to row.",
          anyOf: [{type: number, minimum: 1, maximum: 31}, {type: array, minItems: 2, maxItems: 2, items: {type: number, minimum: 1, maximum: 31}}], default: [3, 3]}
    Material:
      description: "On a model it overrides the fields that it names, and no others."
      type: object
      additionalProperties: false
      properties:
        shading: {
          description: "The lighting model.",
          type: string, enum: ["pbr", "blinn-phong", "phong", "lambert", "unlit"], default: "pbr"}
        color: {
          description: "The base colour.",
          anyOf: [{$ref: "#/components/schemas/ColorName"}, {type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: 0, maximum: 1}}], default: [1, 1, 1]}
        opacity: {
          description: "Below 1, what lies behind shows through.",
          type: number, minimum: 0, maximum: 1, default: 1}
        alpha_cutoff: {
          description: "Cuts the surface away where its opacity is below this, instead of blending.",
          type: number, minimum: 0, maximum: 1}
        double_sided: {
          description: "Whether back faces are drawn.",
          type: boolean, default: false}
        metallic: {
          description: "0 for a dielectric, 1 for a metal.",
          type: number, minimum: 0, maximum: 1, default: 0}
        roughness: {
          description: "0 for a mirror, 1 for a matte surface.",
          type: number, minimum: 0, maximum: 1, default: 0.5}
        ior: {
          description: "The index of refraction.",
          type: number, minimum: 1, maximum: 100, default: 1.5}
        specular: {
          description: "Scales a dielectric's reflection, or the highlight of the Phong models, for which the default is 0.25.",
          type: number, minimum: 0, maximum: 100, default: 1}
        specular_color: {
          description: "Tints what specular scales.",
          anyOf: [{$ref: "#/components/schemas/ColorName"}, {type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: 0, maximum: 100}}], default: [1, 1, 1]}
        shininess: {
          description: "The exponent of the Phong models.",
          type: number, minimum: 0, maximum: 1.0e+06, default: 32}
        reflectivity: {
          description: "The share of a Phong model's surface that mirrors the environment.",
          type: number, minimum: 0, maximum: 1, default: 0}
        emissive: {
          description: "Light that the surface gives off.",
          anyOf: [{$ref: "#/components/schemas/ColorName"}, {type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: 0, maximum: 1.0e+09}}], default: [0, 0, 0]}
        normal_scale: {
          description: "Scales the normal map's slopes.",
          type: number, minimum: -100, maximum: 100, default: 1}
        bump_scale: {
          description: "The height of white above black in the bump map, as a share of the image's width.",
          type: number, minimum: -100, maximum: 100, default: 0.01}
        occlusion_strength: {
          description: "How much of the occlusion map applies.",
          type: number, minimum: 0, maximum: 1, default: 1}
        clearcoat: {
          description: "The strength of a varnish.",
          type: number, minimum: 0, maximum: 1, default: 0}
        clearcoat_roughness: {
          description: "The varnish's roughness.",
          type: number, minimum: 0, maximum: 1, default: 0}
        clearcoat_normal_scale: {
          description: "Scales the slopes of the varnish's normal map.",
          type: number, minimum: -100, maximum: 100, default: 1}
        sheen_color: {
          description: "The glow of cloth at grazing angles.",
          anyOf: [{$ref: "#/components/schemas/ColorName"}, {type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: 0, maximum: 1}}], default: [0, 0, 0]}
        sheen_roughness: {
          description: "How far the sheen spreads.",
          type: number, minimum: 0, maximum: 1, default: 0}
        transmission: {
          description: "The share of light that passes through, as in glass.",
          type: number, minimum: 0, maximum: 1, default: 0}
        thickness: {
          description: "How far transmitted light travels inside, in the mesh's own units; 0 for a thin wall.",
          type: number, minimum: 0, maximum: 1.0e+09, default: 0}
        attenuation_color: {
          description: "What is left of white light after the attenuation distance.",
          anyOf: [{$ref: "#/components/schemas/ColorName"}, {type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: 0, maximum: 1}}], default: [1, 1, 1]}
        attenuation_distance: {
          description: "In scene units. Left out, nothing is absorbed.",
          type: number, minimum: 1.0e-30, maximum: 1.0e+30}
        iridescence: {
          description: "The strength of a thin film.",
          type: number, minimum: 0, maximum: 1, default: 0}
        iridescence_ior: {
          description: "The film's index of refraction.",
          type: number, minimum: 1, maximum: 100, default: 1.3}
        iridescence_thickness_min: {
          description: "In nanometres, where the thickness map is 0.",
          type: number, minimum: 0, maximum: 100000, default: 100}
        iridescence_thickness_max: {
          description: "In nanometres, where the thickness map is 1 or there is none.",
          type: number, minimum: 0, maximum: 100000, default: 400}
        anisotropy: {
          description: "How far highlights stretch, as on brushed metal.",
          type: number, minimum: 0, maximum: 1, default: 0}
        anisotropy_rotation: {
          description: "The direction of the stretch, in degrees from the tangent.",
          type: number, minimum: -360, maximum: 360, default: 0}
        wireframe: {
          description: "Draws the edges of the triangles.",
          anyOf: [{anyOf: [{type: boolean}, {type: string, enum: ["none", "over", "alone"]}]}, {$ref: "#/components/schemas/Wireframe"}]}
        line_width: {
          description: "Of lines, in pixels. Left out, it follows the picture's size.",
          type: number, minimum: 0.1, maximum: 256}
        point_size: {
          description: "Of points, in pixels across. Left out, it follows their spacing.",
          type: number, minimum: 0.1, maximum: 256}
        cull: {
          description: "Which faces are left out; auto goes by double_sided.",
          type: string, enum: ["auto", "back", "front", "none"], default: "auto"}
        depth_bias: {
          description: "Brings the surface toward the eye for depth tests, in pixels' worth of distance.",
          type: number, minimum: -1000, maximum: 1000, default: 0}
        frequency: {
          description: "Where light is computed: each pixel, corner or triangle.",
          type: string, enum: ["pixel", "gouraud", "flat"], default: "pixel"}
        queue: {
          description: "When it is drawn: a number from 1 to 5000, or a name with an offset such as geometry+100.",
          anyOf: [{type: string}, {type: integer, minimum: 0}]}
        depth_test: {
          description: "Nearer is less. True is less-equal, and false always.",
          anyOf: [{type: boolean}, {type: string, enum: ["auto", "never", "less", "equal", "less-equal", "greater", "not-equal", "greater-equal", "always"]}], default: "auto"}
        depth_write: {
          description: "Whether it hides what comes later; auto unless blended.",
          anyOf: [{type: boolean}, {type: string, enum: ["auto", "off", "on"]}], default: "auto"}
        color_mask: {
          description: "The channels that are written.",
          anyOf: [{type: boolean}, {type: string, enum: ["rgba", "gba", "rba", "ba", "rga", "ga", "ra", "a", "rgb", "gb", "rb", "b", "rg", "g", "r", "none"]}], default: "rgba"}
        blend: {
          description: "How it combines with the picture.",
          anyOf: [{type: string, enum: ["auto", "alpha", "additive", "multiply"]}, {$ref: "#/components/schemas/Blend"}]}
        stencil: {
          description: "Its use of the stencil buffer.",
          $ref: "#/components/schemas/Stencil"}
        color_texture: {
          description: "Multiplies the colour, and with its alpha the opacity.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        opacity_texture: {
          description: "Multiplies the opacity by its alpha, or by red if it is opaque.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        metallic_roughness_texture: {
          description: "Blue multiplies metallic, and green roughness.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        normal_texture: {
          description: "Normals in tangent space.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        bump_texture: {
          description: "Red is a height, whose slopes tilt the normals.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        occlusion_texture: {
          description: "Red dims ambient and environment light.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        emissive_texture: {
          description: "Multiplies emissive.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        specular_texture: {
          description: "Alpha multiplies specular.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        specular_color_texture: {
          description: "Multiplies specular_color.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        clearcoat_texture: {
          description: "Red multiplies clearcoat.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        clearcoat_roughness_texture: {
          description: "Green multiplies clearcoat_roughness.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        clearcoat_normal_texture: {
          description: "The varnish's normals in tangent space.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        sheen_color_texture: {
          description: "Multiplies sheen_color.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        sheen_roughness_texture: {
          description: "Alpha multiplies sheen_roughness.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        transmission_texture: {
          description: "Red multiplies transmission.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        thickness_texture: {
          description: "Green multiplies thickness.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        iridescence_texture: {
          description: "Red multiplies iridescence.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        iridescence_thickness_texture: {
          description: "Green goes from the film's least thickness to its greatest.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
        anisotropy_texture: {
          description: "Red and green give the direction; blue multiplies anisotropy.",
          anyOf: [{type: string}, {$ref: "#/components/schemas/Texture"}]}
    Subdivide:
      description: "Rounds a coarse mesh into a smooth surface."
      type: object
      additionalProperties: false
      properties:
        scheme: {
          description: "For polygons, or for triangles.",
          type: string, enum: ["catmull-clark", "loop"], default: "catmull-clark"}
        levels: {
          description: "Each makes four times as many faces.",
          type: integer, minimum: 1, maximum: 12, default: 3}
    Displacement:
      description: "Moves a surface along its normals."
      type: object
      additionalProperties: false
      required: [source]
      properties:
        source: {
          description: "An image whose red is the height.",
          type: string}
        height: {
          description: "From black to white, in the object's own units.",
          type: number, minimum: -1.0e+15, maximum: 1.0e+15, default: 0.1}
        midlevel: {
          description: "The grey that stays in place, from 0 for black.",
          type: number, minimum: 0, maximum: 1, default: 0}
        scale: {
          description: "Multiplies u and v.",
          anyOf: [{type: number, minimum: -1.0e+06, maximum: 1.0e+06}, {type: array, minItems: 2, maxItems: 2, items: {type: number, minimum: -1.0e+06, maximum: 1.0e+06}}], default: [1, 1]}
        offset: {
          description: "Is then added to u and v.",
          type: array, minItems: 2, maxItems: 2, items: {type: number, minimum: -1.0e+06, maximum: 1.0e+06}, default: [0, 0]}
        tolerance: {
          description: "How far triangles may be from the heights. Left out, it suits the object's size and the height.",
          type: number, exclusiveMinimum: 0, maximum: 1.0e+30}
    Simplify:
      description: "Removes triangles, until the ratio or the error is reached."
      type: object
      additionalProperties: false
      properties:
        ratio: {
          description: "The share of triangles to keep.",
          type: number, exclusiveMinimum: 0, maximum: 1}
        error: {
          description: "How far the surface may move, in the object's own units.",
          type: number, exclusiveMinimum: 0, maximum: 1.0e+30}
    Lod:
      description: "Levels of detail, chosen by size on screen."
      type: object
      additionalProperties: false
      properties:
        automatic: {
          description: "Makes levels by simplifying. With `levels`, it is off unless given.",
          type: boolean, default: true}
        error: {
          description: "How many pixels a level that is made for the object may be from it.",
          type: number, minimum: 0.01, maximum: 1000, default: 1}
        levels: {
          description: "Stand-ins, for ever smaller sizes.",
          type: array, items: {$ref: "#/components/schemas/Level"}}
    Intrinsics:
      description: "As OpenCV means them: pixel centres are whole numbers."
      type: object
      additionalProperties: false
      required: [fx]
      properties:
        fx: {
          description: "The focal length in pixel widths; if orthographic, pixels to a unit of the scene.",
          type: number, minimum: 1.0e-09, maximum: 1.0e+12}
        fy: {
          description: "The same in pixel heights. Left out, fx.",
          type: number, minimum: 1.0e-09, maximum: 1.0e+12}
        cx: {
          description: "The column on the view axis. Left out, the middle.",
          type: number, minimum: -1.0e+06, maximum: 1.0e+06}
        cy: {
          description: "The row on the view axis. Left out, the middle.",
          type: number, minimum: -1.0e+06, maximum: 1.0e+06}
    Shadow:
      description: "A light's shadow maps."
      type: object
      additionalProperties: false
      properties:
        enabled: {
          description: "Whether the light casts shadows.",
          type: boolean, default: true}
        resolution: {
          description: "The side of each map in texels. Left out, it follows the picture's size and the number of maps.",
          type: integer, minimum: 16, maximum: 16384}
        filter: {
          description: "How the shadow's edge is softened. Left out, pcf, or pcss for a light that has a size.",
          type: string, enum: ["pcf", "hard", "poisson", "pcss", "ray-traced"]}
        cascades: {
          description: "How many maps of a directional light share the view. Left out, as many as its depth needs.",
          type: integer, minimum: 1, maximum: 8}
    Occlusion:
      description: "Dims ambient and environment light where nearby surfaces hide it."
      type: object
      additionalProperties: false
      properties:
        method: {
          description: "It is hbao for true, and in an object that names none.",
          anyOf: [{type: boolean}, {type: string, enum: ["none", "ssao", "hbao", "ray-traced"]}], default: "none"}
        radius: {
          description: "How far off a surface still hides light, in scene units. Left out, it follows the scene's size.",
          type: number, exclusiveMinimum: 0, maximum: 1.0e+30}
        strength: {
          description: "The power that the unhidden share of light is raised to.",
          type: number, minimum: 0, maximum: 16, default: 2}
    Region:
      description: "A rectangle of pixels."
      type: object
      additionalProperties: false
      required: [width, height]
      properties:
        x: {
          description: "From the left.",
          type: integer, minimum: -16384, maximum: 16384, default: 0}
        y: {
          description: "From the top.",
          type: integer, minimum: -16384, maximum: 16384, default: 0}
        width: {
          description: "Across.",
          type: integer, minimum: 1, maximum: 16384}
        height: {
          description: "Down.",
          type: integer, minimum: 1, maximum: 16384}
    Wireframe:
      description: "The edges that can be seen, over the surface or in its place."
      type: object
      additionalProperties: false
      properties:
        mode: {
          description: "It is over for true, and in an object that names none.",
          anyOf: [{type: boolean}, {type: string, enum: ["none", "over", "alone"]}], default: "none"}
        color: {
          description: "Of the lines, which are not lit.",
          anyOf: [{$ref: "#/components/schemas/ColorName"}, {type: array, minItems: 3, maxItems: 3, items: {type: number, minimum: 0, maximum: 1}}], default: [0, 0, 0]}
        width: {
          description: "In pixels.",
          type: number, minimum: 0.1, maximum: 64, default: 1}
    Blend:
      description: "A mode, or factors and an operation."
      type: object
      additionalProperties: false
      properties:
        mode: {
          description: "A ready-made blend; auto leaves it to render.transparency. Not with \"src\", \"dst\", \"src_alpha\", \"dst_alpha\" or \"operation\".",
          type: string, enum: ["auto", "alpha", "additive", "multiply"], default: "auto"}
        src: {
          description: "Multiplies the fragment's colour.",
          type: string, enum: ["zero", "one", "src", "one-minus-src", "src-alpha", "one-minus-src-alpha", "dst", "one-minus-dst", "dst-alpha", "one-minus-dst-alpha"], default: "one"}
        dst: {
          description: "Multiplies the picture's colour.",
          type: string, enum: ["zero", "one", "src", "one-minus-src", "src-alpha", "one-minus-src-alpha", "dst", "one-minus-dst", "dst-alpha", "one-minus-dst-alpha"], default: "zero"}
        src_alpha: {
          description: "Multiplies the fragment's alpha.",
          type: string, enum: ["zero", "one", "src", "one-minus-src", "src-alpha", "one-minus-src-alpha", "dst", "one-minus-dst", "dst-alpha", "one-minus-dst-alpha"], default: "one"}
        dst_alpha: {
          description: "Multiplies the picture's alpha.",
          type: string, enum: ["zero", "one", "src", "one-minus-src", "src-alpha", "one-minus-src-alpha", "dst", "one-minus-dst", "dst-alpha", "one-minus-dst-alpha"], default: "one-minus-src-alpha"}
        operation: {
          description: "Combines the two products.",
          type: string, enum: ["add", "subtract", "reverse-subtract", "min", "max"], default: "add"}
    Stencil:
      description: "Tests and changes a buffer of 8 bits that starts at 0."
      type: object
      additionalProperties: false
      properties:
        compare: {
          description: "How ref must compare with the buffer; auto is always.",
          type: string, enum: ["auto", "never", "less", "equal", "less-equal", "greater", "not-equal", "greater-equal", "always"], default: "auto"}
        ref: {
          description: "The value to compare, and to replace with.",
          type: integer, minimum: 0, maximum: 255, default: 0}
        pass: {
          description: "What happens to the buffer where both tests pass.",
          type: string, enum: ["keep", "zero", "replace", "invert", "increment-clamp", "decrement-clamp", "increment-wrap", "decrement-wrap"], default: "keep"}
        fail: {
          description: "Where the stencil test fails.",
          type: string, enum: ["keep", "zero", "replace", "invert", "increment-clamp", "decrement-clamp", "increment-wrap", "decrement-wrap"], default: "keep"}
        depth_fail: {
          description: "Where it passes, and the depth test fails.",
          type: string, enum: ["keep", "zero", "replace", "invert", "increment-clamp", "decrement-clamp", "increment-wrap", "decrement-wrap"], default: "keep"}
        read_mask: {
          description: "The bits that are compared.",
          type: integer, minimum: 0, maximum: 255, default: 255}
        write_mask: {
          description: "The bits that are changed.",
          type: integer, minimum: 0, maximum: 255, default: 255}
    Texture:
      description: "An image laid over a surface."
      type: object
      additionalProperties: false
      required: [source]
      properties:
        source: {
          description: "A PNG, JPEG, WebP, TGA, BMP, TIFF, GIF or DDS image.",
          type: string}
        filter: {
          description: "How texels are blended.",
          type: string, enum: ["trilinear", "nearest", "bilinear", "bicubic", "anisotropic", "ewa"], default: "trilinear"}
        wrap: {
          description: "What lies beyond the image's edges.",
          type: string, enum: ["repeat", "clamp", "mirror", "mirror-once", "border"], default: "repeat"}
        wrap_u: {
          description: "The same for left and right; auto goes by wrap.",
          type: string, enum: ["auto", "repeat", "clamp", "mirror", "mirror-once", "border"], default: "auto"}
        wrap_v: {
          description: "The same for top and bottom; auto goes by wrap.",
          type: string, enum: ["auto", "repeat", "clamp", "mirror", "mirror-once", "border"], default: "auto"}
        uv_set: {
          description: "Which of a model's texture coordinates it follows.",
          type: integer, minimum: 0, maximum: 1, default: 0}
        scale: {
          description: "Multiplies u and v.",
          anyOf: [{type: number, minimum: -1.0e+06, maximum: 1.0e+06}, {type: array, minItems: 2, maxItems: 2, items: {type: number, minimum: -1.0e+06, maximum: 1.0e+06}}], default: [1, 1]}
        offset: {
          description: "Is then added to u and v.",
          type: array, minItems: 2, maxItems: 2, items: {type: number, minimum: -1.0e+06, maximum: 1.0e+06}, default: [0, 0]}
    Level:
      description: "A stand-in for an object that is small on screen."
      type: object
      additionalProperties: false
      required: [below, object]
      properties:
        below: {
          description: "It is drawn when the diagonal of the object's box spans fewer pixels than this.",
          type: number, exclusiveMinimum: 0, maximum: 1.0e+30, default: 0}
        object: {
          description: "What is drawn, placed like a child. With no material of its own, it gets the object's.",
          $ref: "#/components/schemas/Object"}
    ColorName: {
      description: "#rrggbb, #rgb or a CSS colour name, in sRGB.",
      type: string, pattern: "^(#([0-9a-fA-F]{3}){1,2}|[a-zA-Z]+)$"}
    Numbers: {
      description: "Flat, or with a row for each vertex or primitive.",
      anyOf: [{type: array, items: {type: number}}, {type: array, items: {type: array, items: {type: number}}}]}
    VertexColors: {
      description: "Numbers, or a colour for each vertex.",
      anyOf: [{$ref: "#/components/schemas/Numbers"}, {type: array, items: {anyOf: [{$ref: "#/components/schemas/ColorName"}, {type: array, minItems: 3, maxItems: 4, items: {type: number}}]}}]}
    Matrix: {
      description: "3 or 4 rows of 4 numbers, or 16 numbers column by column as in glTF. A fourth row is 0, 0, 0, 1.",
      anyOf: [{type: array, minItems: 3, maxItems: 4, items: {type: array, minItems: 4, maxItems: 4, items: {type: number}}}, {type: array, minItems: 16, maxItems: 16, items: {type: number}}]}

  parameters:
    model:
      name: model
      in: query
      description: "Sets objects.0.model. An asset id, a data: URI, the name of a multipart file, or a URL."
      schema: {type: string}
    width:
      name: width
      in: query
      description: "Sets output.width. In pixels. Left out, it is the height, or 1024."
      schema: {type: integer, minimum: 1, maximum: 16384}
    height:
      name: height
      in: query
      description: "Sets output.height. In pixels. Left out, it is the width, or 1024."
      schema: {type: integer, minimum: 1, maximum: 16384}
    format:
      name: format
      in: query
      description: "Sets output.format. The file format. Left out, what Accept asks for, or png."
      schema: {type: string, enum: ["png", "jpeg", "webp", "npy"]}
    pass:
      name: pass
      in: query
      description: "Sets output.pass. What the pixels hold. A list gives a file for each. Commas separate the names of a list."
      schema: {type: string}
    quality:
      name: quality
      in: query
      description: "Sets output.quality. Of a JPEG or a WebP. A WebP of 100 is lossless."
      schema: {type: integer, minimum: 1, maximum: 100}
    views:
      name: views
      in: query
      description: "Sets output.views. So many views of a turntable, the frames of the models' animations, or a list of cameras and named views. Commas separate the names of a list."
      schema: {type: string}
    layout:
      name: layout
      in: query
      description: "Sets output.layout. How views and passes are joined. Left out, zip if there are several."
      schema: {type: string, enum: ["zip", "sheet", "animation"]}
    columns:
      name: columns
      in: query
      description: "Sets output.columns. Views in each row of a sheet. Left out, as many as rows or so."
      schema: {type: integer, minimum: 1, maximum: 65535}
    fps:
      name: fps
      in: query
      description: "Sets output.fps. Views in a second, of frames and of an animation."
      schema: {type: number, minimum: 0.1, maximum: 240}
    view:
      name: view
      in: query
      description: "Sets camera.view. A side to look from: front is +Z, and right +X."
      schema: {type: string, enum: ["front", "back", "left", "right", "top", "bottom", "iso"]}
    background:
      name: background
      in: query
      description: "Sets background. What shows where no object does. A colour may leave out its #."
      schema: {type: string}
    ground:
      name: ground
      in: query
      description: "Sets ground. A floor that shows only shadow. Left out, on in the studio."
      schema: {type: boolean}
    azimuth:
      name: azimuth
      in: query
      description: "Sets camera.azimuth. Degrees about the target: 0 looks from +Z, 90 from +X."
      schema: {type: number, minimum: -1.0e+30, maximum: 1.0e+30}
    elevation:
      name: elevation
      in: query
      description: "Sets camera.elevation. Degrees above the target."
      schema: {type: number, minimum: -90, maximum: 90}
    fov:
      name: fov
      in: query
      description: "Sets camera.fov. The vertical field of view, in degrees."
      schema: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 180}
    color:
      name: color
      in: query
      description: "Sets objects.0.material.color. The base colour. A colour may leave out its #."
      schema: {type: string}
    up:
      name: up
      in: query
      description: "Sets objects.0.up. The axis that is up in the geometry. Left out, z for STL and 3MF, else y."
      schema: {type: string, enum: ["y", "z", "x", "-x", "-y", "-z"]}
    animation:
      name: animation
      in: query
      description: "Sets objects.0.animation. Which of its animations poses it."
      schema: {anyOf: [{type: string}, {type: integer, minimum: 0}]}
    time:
      name: time
      in: query
      description: "Sets objects.0.time. Seconds into the animation, or into the first if none is named."
      schema: {type: number, minimum: 0, maximum: 1.0e+09}
    variant:
      name: variant
      in: query
      description: "Sets objects.0.variant. Which of its material variants."
      schema: {anyOf: [{type: string}, {type: integer, minimum: 0}]}
    plate:
      name: plate
      in: query
      description: "Sets objects.0.plate. Which build plate of a slicer's project to show. Left out, the first that is not empty."
      schema: {anyOf: [{type: integer, minimum: 1, maximum: 1.0e+06}, {type: string, enum: ["all"]}]}
