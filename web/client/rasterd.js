// A client of rasterd, for browsers and Node.js 26. It is one file, so that it can be imported or copied as it is.

/** @import { Asset, Job, Problem, Query, Results, Scene, Statistics } from "./api.js" */

/**
 * @typedef {object} Settings
 * @property {string} [key] One of the server's `--api-key` values.
 * @property {number} [retries] How often a request that gets 503 is sent again. The default is 5.
 * @property {number} [ttl] Seconds for which the server keeps the files in a scene. The default is 3600.
 * @property {number} [askFrom] A file of fewer bytes is sent without asking whether the server has it. The default is 0.
 * @property {typeof fetch} [fetch] Takes the place of the global one.
 */
/**
 * @typedef {object} Call
 * @property {AbortSignal} [signal]
 */
/**
 * @typedef {object} Drawing
 * @property {AbortSignal} [signal]
 * @property {Record<string, string | number | boolean | (string | number)[] | undefined>} [options] Query options,
 *   such as `width` or `"render.antialias"`. They win over the scene.
 */
/**
 * @typedef {object} Following
 * @property {AbortSignal} [signal]
 * @property {(job: Job) => void} [onProgress] Called with the job after each change.
 */
/**
 * @typedef {object} Picture
 * @property {Blob} blob An image, a NumPy file or a zip, as its `type` says.
 * @property {Record<string, number>} timings Milliseconds of queue, load, prepare, render and encode.
 * @property {number} warnings How many there are; `stats()` gives their text.
 * @property {Headers} headers
 */
/** @typedef {Blob | ArrayBuffer | ArrayBufferView} Bytes */

/** The server's refusal, with its problem details. */
export class RasterdError extends Error {
    /** @param {Pick<Problem, "status" | "detail"> & Partial<Problem>} problem */
    constructor(problem) {
        super(problem.detail);
        this.name = "RasterdError";
        this.status = problem.status;
        this.detail = problem.detail;
        /** The JSON Pointer of the field at fault. */
        this.pointer = problem.pointer;
        this.problem = problem;
    }
}

export class Rasterd {
    #base;
    #settings;
    /** @type {WeakMap<Blob, string>} */
    #ids = new WeakMap();
    /** Of the files in scenes. @type {WeakMap<Blob, {asset: Promise<Asset>, waiting: number, abort: () => void}>} */
    #uploads = new WeakMap();

    /**
     * @param {string | URL} url The server's, with the path if a proxy gives it one.
     * @param {Settings} [settings]
     */
    constructor(url, settings = {}) {
        this.#base = new URL(url, globalThis.location?.href);
        this.#base.pathname = this.#base.pathname.replace(/\/?$/, "/");
        this.#settings = settings;
        /** May be changed at any time. */
        this.key = settings.key;
    }

    /**
     * Draws a scene or a model file.
     * @param {Scene | Bytes} input
     * @param {Drawing} [call]
     * @returns {Promise<Picture>}
     */
    async render(input, call = {}) {
        return pictureOf(await this.#post("v1/render", sceneOf(input), call));
    }

    /**
     * Draws it, and gives the statistics in place of the picture.
     * @param {Scene | Bytes} input
     * @param {Drawing} [call]
     * @returns {Promise<Statistics>}
     */
    async stats(input, call = {}) {
        return (await this.#post("v1/stats", sceneOf(input), call)).json();
    }

    /**
     * Picks pixels, casts rays, finds collisions or measures objects.
     * @param {Scene | Bytes} input
     * @param {Query[]} queries
     * @param {Drawing} [call]
     * @returns {Promise<Results>}
     */
    async query(input, queries, call = {}) {
        return (await this.#post("v1/query", { scene: sceneOf(input), queries }, call)).json();
    }

    /**
     * Stores a file for `ttl` seconds, or else until it is deleted. It is not sent if the server has it.
     * @param {Bytes} file
     * @param {Call & {ttl?: number}} [call]
     * @returns {Promise<Asset>}
     */
    async upload(file, { ttl, signal } = {}) {
        const body = blobOf(file);
        const call = { options: { ttl }, signal };
        const asks = body.size >= (this.#settings.askFrom ?? 0);
        const id = asks && (this.#ids.get(body) ?? (await hashOf(body)));
        try {
            if (id) return await (await this.#send("POST", `v1/assets/${id}/keep`, call)).json();
        } catch (error) {
            if (!hasStatus(error, 404)) throw error;
        }
        const asset = await (await this.#send("POST", "v1/assets", call, body)).json();
        this.#ids.set(body, asset.id);
        return asset;
    }

    /**
     * @param {string} id
     * @param {Call} [call]
     */
    async deleteAsset(id, call = {}) {
        await this.#send("DELETE", `v1/assets/${encodeURIComponent(id)}`, call);
    }

    /**
     * Draws as a job, which may take an hour. Aborting cancels it, and the server keeps no result.
     * @param {Scene | Bytes} input
     * @param {Drawing & Following} [call]
     * @returns {Promise<Picture>}
     */
    async renderAsJob(input, { signal, ...call } = {}) {
        signal?.throwIfAborted();
        // Not aborted, since only its answer names the job to cancel.
        const adding = this.addJob(input, call);
        try {
            const { id } = await abortable(adding, signal);
            const { status, error } = await this.followJob(id, { ...call, signal });
            if (error) throw new RasterdError({ ...error, pointer: error.pointer ?? undefined });
            if (status !== "done") throw new RasterdError({ status: 409, detail: `the job was ${status}` });
            return await this.jobResult(id, { signal });
        } finally {
            const cleaning = adding.then(({ id }) => this.#forgetJob(id)).catch(() => {}); // else it expires
            if (!signal?.aborted) await cleaning;
        }
    }

    /**
     * @param {Scene | Bytes} input
     * @param {Drawing} [call]
     * @returns {Promise<Job>}
     */
    async addJob(input, call = {}) {
        return (await this.#post("v1/jobs", sceneOf(input), call)).json();
    }

    /**
     * Gives the job once it is done, failed or cancelled. Aborting leaves it running.
     * @param {string} id
     * @param {Following} [call]
     * @returns {Promise<Job>}
     */
    async followJob(id, { signal, onProgress } = {}) {
        // EventSource cannot send a key. A stream ends early when its replica stops, and another takes over.
        for (let failures = 0; ; await sleep(1, signal)) {
            for await (const event of eventsOf(() => this.#send("GET", `${jobPath(id)}/events`, { signal }))) {
                if (event instanceof Error) {
                    const lasting = event instanceof RasterdError && event.status < 500;
                    if (signal?.aborted || lasting || ++failures > this.#retries) throw event;
                    continue;
                }
                failures = 0;
                onProgress?.(event);
                if (event.status !== "queued" && event.status !== "running") return event;
            }
        }
    }

    /**
     * @param {string} id
     * @param {Call} [call]
     * @returns {Promise<Picture>}
     */
    async jobResult(id, call = {}) {
        return pictureOf(await this.#send("GET", `${jobPath(id)}/result`, call));
    }

    /**
     * @param {string} id
     * @param {Call} [call]
     * @returns {Promise<Job>}
     */
    async cancelJob(id, call = {}) {
        return (await this.#send("DELETE", jobPath(id), call)).json();
    }

    /** @param {string} id */
    async #forgetJob(id) {
        if ((await this.cancelJob(id)).status === "done") await this.#send("DELETE", `${jobPath(id)}/result`, {});
    }

    get #retries() {
        return this.#settings.retries ?? 5;
    }

    /**
     * Posts a document with ids in place of its files, and stores those again that the server has lost.
     * @param {string} path
     * @param {object} document
     * @param {Drawing} call
     */
    async #post(path, document, call) {
        const stray = Object.keys(call).find((name) => !["options", "signal", "onProgress"].includes(name));
        if (stray) throw new TypeError(`a call has no "${stray}"; a query option goes in {options: {${stray}: …}}`);
        /** @type {Set<Blob>} */
        const files = new Set(),
            renewed = new Set();
        const plain = JSON.stringify(document, (_, value) => (value instanceof Blob ? files.add(value) && 0 : value));
        for (;;) {
            call.signal?.throwIfAborted();
            const assets = await Promise.all([...files].map((file) => this.#store(file, call.signal)));
            const ids = new Map([...files].map((file, index) => [file, assets[index].id]));
            const uploads = new Map([...files].map((file) => [file, this.#uploads.get(file)]));
            const json = files.size ? JSON.stringify(document, (_, value) => ids.get(value) ?? value) : plain;
            try {
                return await this.#send("POST", path, call, json);
            } catch (error) {
                const lost = [...ids].find(([, id]) => hasStatus(error, 422) && error.detail.includes(id))?.[0];
                if (!lost || renewed.has(lost)) throw error;
                renewed.add(lost);
                if (this.#uploads.get(lost) === uploads.get(lost)) this.#uploads.delete(lost);
            }
        }
    }

    /**
     * Calls share an upload. It outlives the last of them by a second, since a newer call often takes its place.
     * @param {Blob} file
     * @param {AbortSignal} [signal]
     */
    async #store(file, signal) {
        let upload = this.#uploads.get(file);
        if (!upload) {
            const own = new AbortController();
            const asset = this.upload(file, { ttl: this.#settings.ttl ?? 3600, signal: own.signal });
            asset.catch(() => this.#uploads.delete(file));
            this.#uploads.set(file, (upload = { asset, waiting: 0, abort: () => own.abort() }));
        }
        upload.waiting++;
        try {
            return await abortable(upload.asset, signal);
        } finally {
            upload.waiting--;
            if (signal?.aborted) setTimeout(() => upload.waiting || upload.abort(), 1000);
        }
    }

    /**
     * @param {string} method
     * @param {string} path
     * @param {Drawing} call
     * @param {string | Blob} [body]
     */
    async #send(method, path, { options = {}, signal }, body) {
        const url = new URL(path, this.#base);
        for (const [name, value] of Object.entries(options))
            if (value !== undefined) url.searchParams.set(name, String(value));
        const headers = this.key ? { Authorization: `Bearer ${this.key}` } : undefined;
        const keepalive = method === "DELETE"; // so that a page can tidy up as it closes
        for (let attempt = 0; ; attempt++) {
            const response = await (this.#settings.fetch ?? fetch)(url, { method, headers, body, signal, keepalive });
            if (response.ok) return response;
            const error = await errorOf(response);
            if (response.status !== 503 || attempt >= this.#retries) throw error;
            // Clients that were refused together should not come back together.
            await sleep(secondsToWait(response.headers) * (1 + Math.random() / 2), signal);
        }
    }
}

/** @param {string} id */
const jobPath = (id) => `v1/jobs/${encodeURIComponent(id)}`;

/** @param {Bytes} bytes */
const blobOf = (bytes) => (bytes instanceof Blob ? bytes : new Blob([/** @type {BlobPart} */ (bytes)]));

/**
 * @param {Scene | Bytes} input
 * @returns {Scene}
 */
function sceneOf(input) {
    if (typeof input !== "object")
        throw new TypeError("the input must be a scene or a model's bytes; a stored model is {objects: [{model: id}]}");
    const isFile = input instanceof Blob || input instanceof ArrayBuffer || ArrayBuffer.isView(input);
    return isFile ? { objects: [{ model: blobOf(input) }] } : input;
}

/**
 * @param {unknown} error
 * @param {number} status
 * @returns {error is RasterdError}
 */
const hasStatus = (error, status) => error instanceof RasterdError && error.status === status;

/**
 * A page that is served over plain HTTP has no crypto.subtle, and learns the hash from the upload.
 * @param {Blob} file
 */
async function hashOf(file) {
    const digest = await globalThis.crypto?.subtle?.digest("SHA-256", await file.arrayBuffer());
    return digest && Array.from(new Uint8Array(digest), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/**
 * @param {Response} response
 * @returns {Promise<Picture>}
 */
async function pictureOf(response) {
    const { headers } = response;
    const phases = [...(headers.get("Server-Timing") ?? "").matchAll(/([\w-]+);dur=([\d.]+)/g)];
    const timings = Object.fromEntries(phases.map(([, name, ms]) => [name, Number(ms)]));
    return { blob: await response.blob(), timings, warnings: Number(headers.get("Rasterd-Warnings")), headers };
}

/**
 * A proxy's errors have no problem details.
 * @param {Response} response
 */
async function errorOf(response) {
    const { status, statusText } = response;
    const problem = await response.json().catch(() => null);
    const detail = `the server answered ${status} ${statusText}`.trim();
    return new RasterdError(typeof problem?.detail === "string" ? { ...problem, status } : { status, detail });
}

/**
 * Retry-After holds seconds or a date.
 * @param {Headers} headers
 */
function secondsToWait(headers) {
    const value = headers.get("Retry-After") ?? "1";
    return /^\d+$/.test(value) ? Number(value) : Math.max(1, (Date.parse(value) - Date.now()) / 1000 || 1);
}

/**
 * The jobs in a stream of server-sent events, and last the error that broke it, if one did.
 * @param {() => Promise<Response>} open
 * @returns {AsyncGenerator<Job | Error>}
 */
async function* eventsOf(open) {
    let reader;
    try {
        reader = (await open()).body?.pipeThrough(new TextDecoderStream()).getReader();
        for (let rest = "", chunk; (chunk = (await reader?.read())?.value) !== undefined;) {
            const lines = (rest + chunk).split("\n");
            rest = lines.pop() ?? "";
            for (const line of lines) if (line.startsWith("data:")) yield JSON.parse(line.slice(5));
        }
    } catch (error) {
        if (!(error instanceof Error)) throw error;
        yield error;
    } finally {
        reader?.cancel().catch(() => {});
    }
}

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} [signal]
 * @returns {Promise<T>}
 */
function abortable(promise, signal) {
    return new Promise((resolve, reject) => {
        const abort = () => reject(signal?.reason);
        if (signal?.aborted) abort();
        signal?.addEventListener("abort", abort);
        promise.then(resolve, reject).finally(() => signal?.removeEventListener("abort", abort));
    });
}

/**
 * @param {number} seconds
 * @param {AbortSignal} [signal]
 */
async function sleep(seconds, signal) {
    let timer;
    try {
        await abortable(new Promise((resolve) => (timer = setTimeout(resolve, seconds * 1000))), signal);
    } finally {
        clearTimeout(timer);
    }
}
