// Usage: node model_viewer.mjs PACKAGES CHROMIUM SIDE
// Keeps a page with a <model-viewer> open. For each line on standard input, the path of a GLB, it writes the
// picture to that path plus ".png" and prints the milliseconds from the file's bytes in the page to the PNG's.
import { readFile, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [packages, executablePath, side] = process.argv.slice(2);
const require = createRequire(`${packages}/`);
const script = await readFile(require.resolve("@google/model-viewer/dist/model-viewer.min.js"));
const html = `<!doctype html><body style="margin: 0"><script type="module" src="viewer.js"></script>
<model-viewer loading="eager" style="width: ${side}px; height: ${side}px"></model-viewer>`;
const files = new Map([["/", ["text/html", html]], ["/viewer.js", ["text/javascript", script]]]);

// Runs in the page.
async function draw() {
    const Viewer = await customElements.whenDefined("model-viewer");
    Viewer.minimumRenderScale = 1; // else it answers slow frames with fewer pixels
    Viewer.modelCacheSize = 0;
    const viewer = document.querySelector("model-viewer");
    const url = URL.createObjectURL(await (await fetch("model.glb", { cache: "no-store" })).blob());
    const start = performance.now();
    await new Promise((resolve, reject) => {
        viewer.addEventListener("load", resolve, { once: true });
        viewer.addEventListener("error", () => reject(new Error("model-viewer cannot load the model")), { once: true });
        viewer.src = url;
    });
    const png = await (await viewer.toBlob({ mimeType: "image/png" })).arrayBuffer();
    const ms = performance.now() - start;
    URL.revokeObjectURL(url);
    return { ms, png: new Uint8Array(png) };
}

const server = createServer((request, response) => {
    const [type, content] = files.get(request.url) ?? [];
    response.writeHead(content ? 200 : 404, { "Content-Type": type ?? "text/plain" }).end(content);
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const browser = await require("playwright-core").chromium.launch({
    executablePath,
    args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic"],
});
const page = await browser.newPage({ viewport: { width: Number(side), height: Number(side) } });
await page.goto(`http://127.0.0.1:${server.address().port}/`);
console.log(browser.version());

for await (const path of createInterface({ input: process.stdin })) {
    files.set("/model.glb", ["model/gltf-binary", await readFile(path)]);
    const { ms, png } = await page.evaluate(draw);
    await writeFile(`${path}.png`, png);
    console.log(ms);
}
await browser.close();
server.close();
