// Usage: node validate.mjs PACKAGES MANIFESTS
// Validates manifests against Kubernetes's schemas, from the npm packages in the directory PACKAGES. Those schemas
// allow any key, so a key that the validator never reads is reported as unknown.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const [packages, manifests] = process.argv.slice(2);
const require = createRequire(resolve(packages, "index.js"));

// Returns a proxy of `value`. The path of each key is in `unreadPaths` until it is read through that proxy.
function trackReads(value, path, unreadPaths) {
  if (typeof value !== "object" || value === null) return value;
  const copy = Array.isArray(value) ? [] : {};
  for (const [key, child] of Object.entries(value)) {
    unreadPaths.add(`${path}/${key}`);
    copy[key] = trackReads(child, `${path}/${key}`, unreadPaths);
  }
  return new Proxy(copy, {
    get(target, key) {
      unreadPaths.delete(`${path}/${String(key)}`);
      return target[key];
    },
  });
}

function validate(manifest) {
  const root = resolve(packages, "node_modules/kubernetes-models");
  const model = readFileSync(resolve(root, manifest.apiVersion, `${manifest.kind}.js`), "utf8");
  // The model class would copy the manifest, and so read every key. Its schema module does not.
  const schema = require(resolve(root, model.match(/_schemas\/\w+\.js/)[0]));
  const unreadPaths = new Set();
  if (!schema.validate(trackReads(manifest, "", unreadPaths)))
    throw new Error(schema.validate.errors.map((error) => `${error.instancePath} ${error.message}`).join("; "));
  if (unreadPaths.size) throw new Error(`unknown key ${[...unreadPaths][0]}`);
}

assert.throws(() => validate({ apiVersion: "v1", kind: "Service", spec: { prots: [] } }), /unknown key \/spec\/prots/);

for (const document of require("yaml").parseAllDocuments(readFileSync(manifests, "utf8"))) {
  const manifest = document.toJS();
  try {
    validate(manifest);
  } catch (error) {
    console.error(`${manifests}: ${manifest.kind}: ${error.message}`);
    process.exitCode = 1;
  }
}
