// Generated from openapi.yaml: run `make web-types`.

/** RFC 9457. */
export interface Problem {
    type: string;
    status: number;
    title: string;
    /** What is wrong and what would be right. For a limit it names the flag. */
    detail: string;
    /** The JSON Pointer of the scene's field at fault. */
    pointer?: string;
}

export type Warnings = {
    code: string;
    detail: string;
}[];

export type Count = number;

export type Point = [number, number, number];

/** Null without geometry. */
export type Bounds = {
    min: Point;
    max: Point;
} | null;

/** The ground counts in none of triangles, bounds, coverage and clipped. */
export interface Statistics {
    width: Count;
    height: Count;
    /** Over all instances. The total is the sum of the other four. */
    triangles: {
        total: Count;
        drawn: Count;
        outside: Count;
        back_facing: Count;
        too_small: Count;
    };
    lines: Count;
    points: Count;
    /** The transparent ones are among the shaded ones. */
    fragments: {
        shaded: Count;
        transparent: Count;
    };
    /** Translucent surfaces at the centres of pixels: the most in one pixel, and how many in all lie beyond `render.layers`. */
    layers?: {
        deepest: Count;
        left_out: Count;
    };
    /** How often a tile was spared a cluster of triangles because it was hidden there. */
    clusters: {
        occluded: Count;
    };
    shadows: {
        maps: Count;
        texels: Count;
    };
    bounds: Bounds;
    /** The share of pixels that show an object. */
    coverage: number;
    /** Whether something lies outside the picture, or outside near and far. */
    clipped: boolean;
    /** The one used. Sent back, it gives the same picture. */
    camera: Camera;
    /** The same with intrinsics and world_to_camera. */
    opencv_camera: Camera;
    /** How many the request has. All else here is of the first. */
    views: number;
    /** What the numbers of the part pass stand for. */
    parts: Array<{
        /** Its number in the part pass. */
        id: number;
        /** The id of the object that it belongs to. */
        object: number;
        /** The node's, or else the child's or the object's. */
        name: string | null;
    }>;
    /** One for each of the scene's objects. Children count towards their root. */
    objects: Array<{
        /** Its place in objects plus 1. */
        id: number;
        name: string | null;
        /** The pixels at whose centre it is the nearest surface. */
        pixels: number;
        /** x, y, width and height of those pixels. */
        box: [Count, Count, Count, Count];
    }>;
    timings_ms: {
        queue: number;
        load: number;
        prepare: number;
        render: number;
    };
    warnings: Warnings;
}

export interface Results {
    results: Array<Hit | Measures>;
    warnings: Warnings;
}

/** The result of a pick, a ray, a collision or a sweep. A miss has only `hit`, or empty `pairs` too. */
export interface Hit {
    hit: boolean;
    /** The id of the object that was met. */
    object?: number;
    /** As in the part pass. */
    part?: number;
    /** From 0 within the part; null on a line, a point or a cap. */
    triangle?: number | null;
    /** From the camera or the ray's origin. */
    distance?: number;
    /** Of a pick, along the view axis. */
    depth?: number;
    position?: Point;
    normal?: Point;
    back_face?: boolean;
    /** Of a sweep's first contact. */
    time?: number;
    /** Of a collision without `objects`. */
    pairs?: [number, number][];
}

/** An object's, in world space. The five bounding volumes are null without geometry. */
export interface Measures {
    triangles: Count;
    watertight: boolean;
    area: number;
    /** Null unless it is watertight. */
    volume: number | null;
    /** The volume with any holes capped. */
    volume_estimate: number;
    /** The length unit that its model files declare, such as mm; or null. */
    unit: string | null;
    aabb: Bounds;
    sphere: {
        center: Point;
        radius: number;
    } | null;
    obb: {
        center: Point;
        axes: [Point, Point, Point];
        size: Point;
    } | null;
    /** The range of a vertex's dot product with each of 13 directions. */
    k_dop: {
        direction: Point;
        min: number;
        max: number;
    }[] | null;
    capsule: {
        from: Point;
        to: Point;
        radius: number;
    } | null;
}

/** Cannot be guessed. */
export type JobId = string;

export interface Job {
    id: JobId;
    status: "queued" | "running" | "done" | "failed" | "cancelled";
    /** 1 once done; 0 once failed or cancelled. */
    progress: number;
    /** Once it has ended: the Unix time at which it is forgotten. */
    expires?: number;
    /** Once it is done. */
    warnings?: Warnings;
    /** Once it has failed. As in a Problem. */
    error?: {
        status: number;
        detail: string;
        pointer: string | null;
    };
}

/** The SHA-256 of the asset's bytes. */
export type AssetId = string;

/** An empty string where the file gives no name. */
export type Names = string[];

/** Width and height are an image's. The keys after them are a model's. */
export interface Asset {
    id: AssetId;
    /** In bytes. */
    size: number;
    type: "model" | "image";
    format: "gltf" | "obj" | "stl" | "ply" | "3mf" | "fbx" | "dae" | "3ds" | "off" | "png" | "jpeg" | "webp" | "hdr" | "tga" | "bmp" | "tiff" | "gif" | "dds";
    warnings: Warnings;
    width?: Count;
    height?: Count;
    /** The axis that is up by the format's convention. */
    up?: "y" | "z";
    parts?: Count;
    triangles?: Count;
    lines?: Count;
    points?: Count;
    lights?: Count;
    /** A box around the parts, in the file's own axes. */
    bounds?: Bounds;
    cameras?: Names;
    scenes?: Names;
    variants?: Names;
    animations?: Names;
    /** The distinct names of the parts that are drawn, and of the nodes above them. */
    part_names?: string[];
    /** The distinct names of the materials that are drawn. */
    material_names?: string[];
    /** The number of build plates of a 3MF, including empty ones; 0 for other formats. */
    plate_count?: number;
    /** The length unit of the file's coordinates, or null if the file does not state one of these. */
    unit?: "um" | "mm" | "cm" | "dm" | "m" | "km" | "in" | "ft" | "yd" | "mi" | null;
}

export interface AssetPage {
    assets: Array<{
        id: AssetId;
        /** In bytes. */
        size: number;
        /** Seconds since it was stored. */
        age: number;
        /** Seconds left; null if it is kept until deleted. */
        ttl: number | null;
    }>;
    /** The `after` of the next page; null on the last. */
    next: string | null;
}

/** A scene, and questions about it. */
export interface Queries {
    /** As for a picture. */
    scene: Scene;
    /** Answered in order. */
    queries: Query[];
}

/** Right-handed, with Y up and counter-clockwise front faces. */
export interface Scene {
    /** What there is to see. */
    objects?: SceneObject[];
    /** Size, format, passes and views. */
    output?: Output;
    /** The view. */
    camera?: Camera;
    /** What shows where no object does. @default "transparent" */
    background?: "transparent" | "environment" | ColorName | [number, number, number];
    /** With neither lights nor environment, the studio lights the scene. */
    lights?: Light[];
    /** Image-based lighting. */
    environment?: string | Environment | Blob;
    /** A floor that shows only shadow. Left out, on in the studio. */
    ground?: boolean;
    /** Planes that cut the scene open; up to 8. */
    sections?: Section[];
    /** Quality and technique. */
    render?: Render;
    /** Lines around the objects. */
    outline?: boolean | "none" | "view-angle" | "hull" | "image" | "silhouette" | Outline;
    /** Ignored; for editors that complete and check JSON. */
    $schema?: string;
}

/** One question about the scene. */
export interface Query {
    /** What is asked. */
    type: "pick" | "ray" | "collide" | "sweep" | "measure";
    /** The column and the row, from the top left. Fractions are dropped. Only for "pick". */
    pixel?: [number, number];
    /** Where the ray starts. Only for "ray". */
    origin?: [number, number, number];
    /** The way it goes. Only for "ray". */
    direction?: [number, number, number];
    /** The least distance at which a hit counts. Only for "ray". @default 0 */
    near?: number;
    /** The greatest distance at which a hit counts. Only for "ray". */
    far?: number;
    /** The ids of two objects. Left out, all pairs are tried. Only for "collide". */
    objects?: [number, number];
    /** What stands for each object. Only for "collide". @default "mesh" */
    using?: "mesh" | "aabb" | "sphere" | "obb" | "k-dop" | "capsule";
    /** An object's id: its place in objects plus 1. Only for "sweep" or "measure". */
    object?: number;
    /** How far the object moves from time 0 to time 1. Only for "sweep". */
    motion?: [number, number, number];
}

/** A piece of geometry, or only a group of children. */
export interface SceneObject {
    /** A built-in shape, centred on the origin and 1 across. */
    shape?: "box" | "sphere" | "plane" | "cylinder" | "cone" | "torus" | "capsule";
    /** Geometry given in place. Not with "shape". */
    mesh?: Mesh;
    /** An asset id, a data: URI, the name of a multipart file, or a URL. Not with "shape" or "mesh". */
    model?: string | Blob;
    /** A Bézier curve, as a line or a tube. Not with "shape", "mesh" or "model". */
    curve?: Curve;
    /** A surface of Bézier patches. Not with "shape", "mesh", "model" or "curve". */
    patches?: Patches;
    /** Names the object in the statistics. */
    name?: string;
    /** For this object, and not its children. Needs "shape", "mesh", "model", "curve" or "patches". */
    material?: Material;
    /** Moves the object, after scale and rotation. @default [0,0,0] */
    position?: [number, number, number];
    /** Degrees about X, then Y, then Z. @default [0,0,0] */
    rotation?: [number, number, number];
    /** Along the object's own axes; a negative one mirrors. @default [1,1,1] */
    scale?: number | [number, number, number];
    /** The whole transform. Not with "position", "rotation" or "scale". */
    matrix?: Matrix;
    /** The axis that is up in the geometry. Left out, z for STL and 3MF, else y. Needs "shape", "mesh", "model", "curve" or "patches". */
    up?: "y" | "z" | "x" | "-x" | "-y" | "-z";
    /** Which of a glTF model's scenes to show. Needs "model". */
    scene?: string | number;
    /** Which of its material variants. Needs "model". */
    variant?: string | number;
    /** Which of its animations poses it. Needs "model". */
    animation?: string | number;
    /** Seconds into the animation, or into the first if none is named. Needs "model". @default 0 */
    time?: number;
    /** Which build plate of a slicer's project to show. Left out, the first that is not empty. Needs "model". */
    plate?: number | "all";
    /** Whether the model's own lights cast shadows. Left out, only in a traced picture. Needs "model". */
    light_shadows?: boolean;
    /** Rounds the geometry. Needs "shape", "mesh", "model", "curve" or "patches". */
    subdivide?: "catmull-clark" | "loop" | Subdivide;
    /** Then moves it by a height map. Needs "shape", "mesh", "model", "curve" or "patches". */
    displacement?: string | Displacement | Blob;
    /** Then removes triangles. Needs "shape", "mesh", "model", "curve" or "patches". */
    simplify?: Simplify;
    /** Draws it more coarsely where it is small. Left out, it is off. Needs "shape", "mesh", "model", "curve" or "patches". */
    lod?: boolean | Lod;
    /** If false, it and its children cast no shadow. @default true */
    cast_shadow?: boolean;
    /** If false, none falls on it or its children. @default true */
    receive_shadow?: boolean;
    /** Objects that move with this one. */
    children?: SceneObject[];
}

/** The picture, or the pictures. */
export interface Output {
    /** In pixels. Left out, it is the height, or 1024. */
    width?: number;
    /** In pixels. Left out, it is the width, or 1024. */
    height?: number;
    /** The file format. Left out, what Accept asks for, or png. */
    format?: "png" | "jpeg" | "webp" | "npy";
    /** Of a JPEG or a WebP. A WebP of 100 is lossless. @default 90 */
    quality?: number;
    /** What the pixels hold. A list gives a file for each. @default "color" */
    pass?: "color" | "depth" | "normal" | "id" | "part" | "albedo" | "position" | "uv" | "overdraw" | "layers" | "stencil" | "cascades" | "shadow-map" | Array<"color" | "depth" | "normal" | "id" | "part" | "albedo" | "position" | "uv" | "overdraw" | "layers" | "stencil" | "cascades" | "shadow-map">;
    /** So many views of a turntable, the frames of the models' animations, or a list of cameras and named views. */
    views?: number | "frames" | "front" | "back" | "left" | "right" | "top" | "bottom" | "iso" | Array<"front" | "back" | "left" | "right" | "top" | "bottom" | "iso" | Camera>;
    /** How views and passes are joined. Left out, zip if there are several. */
    layout?: "zip" | "sheet" | "animation";
    /** Views in each row of a sheet. Left out, as many as rows or so. */
    columns?: number;
    /** Views in a second, of frames and of an animation. @default 24 */
    fps?: number;
    /** The place in lights, from 0, of the one whose cascades or shadow map is shown. Left out, the first with shadows. */
    light?: number;
}

/** What is left out is fitted to the scene. */
export interface Camera {
    /** How depth affects size. @default "perspective" */
    projection?: "perspective" | "orthographic";
    /** A side to look from: front is +Z, and right +X. Not with "position", "azimuth" or "elevation". */
    view?: "front" | "back" | "left" | "right" | "top" | "bottom" | "iso";
    /** Where the camera stands. */
    position?: [number, number, number];
    /** The point in the middle of the picture. */
    target?: [number, number, number];
    /** The direction that is up in the picture. */
    up?: [number, number, number];
    /** Degrees about the target: 0 looks from +Z, 90 from +X. Not with "position". */
    azimuth?: number;
    /** Degrees above the target. Not with "position". */
    elevation?: number;
    /** The vertical field of view, in degrees. Only for "perspective". */
    fov?: number;
    /** The picture's height in scene units. Only for "orthographic". */
    height?: number;
    /** Nothing nearer along the view axis is drawn. Above 0 in perspective. */
    near?: number;
    /** Nothing farther along the view axis is drawn. */
    far?: number;
    /** The share of the picture that fitting leaves free on each side. @default 0.08 */
    margin?: number;
    /** The lens, in pixels. Not with "fov" or "height". */
    intrinsics?: Intrinsics;
    /** The pose as OpenCV means it: x to the right, y down, z forward. Not with "view", "position", "target", "up", "azimuth" or "elevation". */
    world_to_camera?: Matrix;
    /** Uses this camera of the first model that has it. Not with "projection", "view", "position", "target", "up", "azimuth", "elevation", "fov", "margin", "intrinsics" or "world_to_camera". */
    from_model?: string | number;
}

/** One light. */
export interface Light {
    /** The kind of light. @default "ambient" */
    type?: "ambient" | "directional" | "point" | "spot";
    /** Multiplies the intensity. @default [1,1,1] */
    color?: ColorName | [number, number, number];
    /** 1 lights a white matte surface to 1, from 1 unit away. @default 1 */
    intensity?: number;
    /** The way the light travels. Only for "directional" or "spot". @default [0,-1,0] */
    direction?: [number, number, number];
    /** Where the light is. Only for "point" or "spot". @default [0,0,0] */
    position?: [number, number, number];
    /** The distance at which the light has faded to nothing. Only for "point" or "spot". */
    range?: number;
    /** Degrees from the axis at which the fading begins. Only for "spot". @default 0 */
    inner_angle?: number;
    /** Degrees from the axis at which the light ends. Only for "spot". @default 45 */
    outer_angle?: number;
    /** The source's diameter, which softens shadows: in scene units, or for a directional light in degrees. Only for "directional", "point" or "spot". */
    size?: number;
    /** Left out, on for directional lights and for those with a size. */
    shadow?: boolean | Shadow;
}

/** Light from all directions. */
export interface Environment {
    /** An image or a Radiance .hdr file, or the built-in studio. @default "studio" */
    source?: string | Blob;
    /** Multiplies its light. @default 1 */
    intensity?: number;
    /** Degrees about +Y. @default 0 */
    rotation?: number;
    /** How the image covers the directions. Needs "source". @default "equirectangular" */
    layout?: "equirectangular" | "cube" | "sphere";
}

/** A plane that cuts the scene open. */
export interface Section {
    /** Points to the side that is cut away. */
    normal: [number, number, number];
    /** A point of the plane. Left out, the middle of the scene. */
    position?: [number, number, number];
    /** Closes the cut through each closed surface. @default true */
    cap?: boolean;
    /** Of the caps. Left out, each object's own. */
    color?: ColorName | [number, number, number];
}

/** How the scene is drawn. */
export interface Render {
    /** How the picture is made. @default "raster" */
    method?: "raster" | "ray-trace" | "path-trace" | "photon-map";
    /** How edges are smoothed. @default "msaa4" */
    antialias?: "msaa4" | "none" | "msaa2" | "msaa8" | "ssaa4" | "ssaa16" | "csaa" | "quincunx" | "cfaa" | "mfaa" | "taa" | "fxaa" | "mlaa";
    /** How transparent surfaces are combined. @default "exact" */
    transparency?: "exact" | "depth-peeling" | "weighted-average" | "weighted-blended" | "sorted" | "painter" | "depth-prepass" | "screen-door" | "alpha-to-coverage";
    /** How many layers depth peeling keeps. Left out, all. */
    layers?: number;
    /** How light is brought into the displayable range. @default "neutral" */
    tone_mapping?: "neutral" | "aces" | "none";
    /** Multiplies light before tone mapping. @default 1 */
    exposure?: number;
    /** Darkens corners and crevices. */
    ambient_occlusion?: boolean | "none" | "ssao" | "hbao" | "ray-traced" | Occlusion;
    /** Whether surfaces are shaded once all are drawn, or as each is. @default "deferred" */
    path?: "deferred" | "forward";
    /** On the forward path, finds all depths first. @default false */
    depth_prepass?: boolean;
    /** Where the camera's view goes. Left out, the whole picture. */
    viewport?: Region;
    /** Outside it there is only background. */
    scissor?: Region;
    /** Paths for each pixel. Left out, 4 for ray-trace, else 32, or at most 1024 with noise. Only for "ray-trace", "path-trace" or "photon-map". */
    samples?: number;
    /** Stops sampling where the error is below this share of white; 0.01 is hard to see. Only for "path-trace" or "photon-map". */
    noise?: number;
    /** How often a path may turn; 0 is direct light only. Left out, 8 for ray-trace, else 64. Only for "ray-trace", "path-trace" or "photon-map". */
    bounces?: number;
    /** Filters out the noise that is left. Only for "path-trace" or "photon-map". @default true */
    denoise?: boolean;
    /** How many are shot for the global map; four times as many are for caustics. Only for "photon-map". @default 100000 */
    photons?: number;
}

/** Lines around all objects, as in a drawing. */
export interface Outline {
    /** It is silhouette for true, and in an object that names none. @default "none" */
    method?: boolean | "none" | "view-angle" | "hull" | "image" | "silhouette";
    /** Of the lines, which are not lit. @default [0,0,0] */
    color?: ColorName | [number, number, number];
    /** In pixels. @default 2 */
    width?: number;
    /** For image and silhouette: an edge is drawn where the surface turns by more degrees than this. @default 35 */
    crease_angle?: number;
}

/** Geometry given in place. */
export interface Mesh {
    /** What each three, two or one of the vertices make. @default "triangles" */
    mode?: "triangles" | "lines" | "points";
    /** x, y and z of each vertex. */
    positions: Numbers;
    /** Vertex numbers from 0. Left out, all in order. */
    indices?: Numbers;
    /** In place of indices, an array of vertex numbers for each face, however many corners it has. Only for "triangles". Not with "indices". */
    polygons?: Numbers;
    /** x, y and z for each vertex. Left out, curves are smooth and creases sharp. */
    normals?: Numbers;
    /** u and v for each vertex, from the image's top left. */
    uvs?: Numbers;
    /** A colour for each vertex, or its linear RGB or RGBA. Multiplies the material's. */
    colors?: VertexColors;
}

/** A Bézier curve. */
export interface Curve {
    /** x, y and z of each control point. A span starts at the last point of the one before. */
    points: Numbers;
    /** Of each span: 3 for a piecewise cubic, 1 for a polyline. Left out, all points make one span. */
    degree?: number;
    /** Of a tube around the curve; 0 draws a line. @default 0 */
    radius?: number;
}

/** Bézier patches, which are two-sided. */
export interface Patches {
    /** x, y and z of each control point. */
    points: Numbers;
    /** The point numbers of each patch, row by row, from 0. Left out, all in order. */
    indices?: Numbers;
    /** Along a row, and from row to row. @default [3,3] */
    degree?: number | [number, number];
}

/** On a model it overrides the fields that it names, and no others. */
export interface Material {
    /** The lighting model. @default "pbr" */
    shading?: "pbr" | "blinn-phong" | "phong" | "lambert" | "unlit";
    /** The base colour. @default [1,1,1] */
    color?: ColorName | [number, number, number];
    /** Below 1, what lies behind shows through. @default 1 */
    opacity?: number;
    /** Cuts the surface away where its opacity is below this, instead of blending. */
    alpha_cutoff?: number;
    /** Whether back faces are drawn. @default false */
    double_sided?: boolean;
    /** 0 for a dielectric, 1 for a metal. @default 0 */
    metallic?: number;
    /** 0 for a mirror, 1 for a matte surface. @default 0.5 */
    roughness?: number;
    /** The index of refraction. @default 1.5 */
    ior?: number;
    /** Scales a dielectric's reflection, or the highlight of the Phong models, for which the default is 0.25. @default 1 */
    specular?: number;
    /** Tints what specular scales. @default [1,1,1] */
    specular_color?: ColorName | [number, number, number];
    /** The exponent of the Phong models. @default 32 */
    shininess?: number;
    /** The share of a Phong model's surface that mirrors the environment. @default 0 */
    reflectivity?: number;
    /** Light that the surface gives off. @default [0,0,0] */
    emissive?: ColorName | [number, number, number];
    /** Scales the normal map's slopes. @default 1 */
    normal_scale?: number;
    /** The height of white above black in the bump map, as a share of the image's width. @default 0.01 */
    bump_scale?: number;
    /** How much of the occlusion map applies. @default 1 */
    occlusion_strength?: number;
    /** The strength of a varnish. @default 0 */
    clearcoat?: number;
    /** The varnish's roughness. @default 0 */
    clearcoat_roughness?: number;
    /** Scales the slopes of the varnish's normal map. @default 1 */
    clearcoat_normal_scale?: number;
    /** The glow of cloth at grazing angles. @default [0,0,0] */
    sheen_color?: ColorName | [number, number, number];
    /** How far the sheen spreads. @default 0 */
    sheen_roughness?: number;
    /** The share of light that passes through, as in glass. @default 0 */
    transmission?: number;
    /** How far transmitted light travels inside, in the mesh's own units; 0 for a thin wall. @default 0 */
    thickness?: number;
    /** What is left of white light after the attenuation distance. @default [1,1,1] */
    attenuation_color?: ColorName | [number, number, number];
    /** In scene units. Left out, nothing is absorbed. */
    attenuation_distance?: number;
    /** The strength of a thin film. @default 0 */
    iridescence?: number;
    /** The film's index of refraction. @default 1.3 */
    iridescence_ior?: number;
    /** In nanometres, where the thickness map is 0. @default 100 */
    iridescence_thickness_min?: number;
    /** In nanometres, where the thickness map is 1 or there is none. @default 400 */
    iridescence_thickness_max?: number;
    /** How far highlights stretch, as on brushed metal. @default 0 */
    anisotropy?: number;
    /** The direction of the stretch, in degrees from the tangent. @default 0 */
    anisotropy_rotation?: number;
    /** Draws the edges of the triangles. */
    wireframe?: boolean | "none" | "over" | "alone" | Wireframe;
    /** Of lines, in pixels. Left out, it follows the picture's size. */
    line_width?: number;
    /** Of points, in pixels across. Left out, it follows their spacing. */
    point_size?: number;
    /** Which faces are left out; auto goes by double_sided. @default "auto" */
    cull?: "auto" | "back" | "front" | "none";
    /** Brings the surface toward the eye for depth tests, in pixels' worth of distance. @default 0 */
    depth_bias?: number;
    /** Where light is computed: each pixel, corner or triangle. @default "pixel" */
    frequency?: "pixel" | "gouraud" | "flat";
    /** When it is drawn: a number from 1 to 5000, or a name with an offset such as geometry+100. */
    queue?: string | number;
    /** Nearer is less. True is less-equal, and false always. @default "auto" */
    depth_test?: boolean | "auto" | "never" | "less" | "equal" | "less-equal" | "greater" | "not-equal" | "greater-equal" | "always";
    /** Whether it hides what comes later; auto unless blended. @default "auto" */
    depth_write?: boolean | "auto" | "off" | "on";
    /** The channels that are written. @default "rgba" */
    color_mask?: boolean | "rgba" | "gba" | "rba" | "ba" | "rga" | "ga" | "ra" | "a" | "rgb" | "gb" | "rb" | "b" | "rg" | "g" | "r" | "none";
    /** How it combines with the picture. */
    blend?: "auto" | "alpha" | "additive" | "multiply" | Blend;
    /** Its use of the stencil buffer. */
    stencil?: Stencil;
    /** Multiplies the colour, and with its alpha the opacity. */
    color_texture?: string | Texture | Blob;
    /** Multiplies the opacity by its alpha, or by red if it is opaque. */
    opacity_texture?: string | Texture | Blob;
    /** Blue multiplies metallic, and green roughness. */
    metallic_roughness_texture?: string | Texture | Blob;
    /** Normals in tangent space. */
    normal_texture?: string | Texture | Blob;
    /** Red is a height, whose slopes tilt the normals. */
    bump_texture?: string | Texture | Blob;
    /** Red dims ambient and environment light. */
    occlusion_texture?: string | Texture | Blob;
    /** Multiplies emissive. */
    emissive_texture?: string | Texture | Blob;
    /** Alpha multiplies specular. */
    specular_texture?: string | Texture | Blob;
    /** Multiplies specular_color. */
    specular_color_texture?: string | Texture | Blob;
    /** Red multiplies clearcoat. */
    clearcoat_texture?: string | Texture | Blob;
    /** Green multiplies clearcoat_roughness. */
    clearcoat_roughness_texture?: string | Texture | Blob;
    /** The varnish's normals in tangent space. */
    clearcoat_normal_texture?: string | Texture | Blob;
    /** Multiplies sheen_color. */
    sheen_color_texture?: string | Texture | Blob;
    /** Alpha multiplies sheen_roughness. */
    sheen_roughness_texture?: string | Texture | Blob;
    /** Red multiplies transmission. */
    transmission_texture?: string | Texture | Blob;
    /** Green multiplies thickness. */
    thickness_texture?: string | Texture | Blob;
    /** Red multiplies iridescence. */
    iridescence_texture?: string | Texture | Blob;
    /** Green goes from the film's least thickness to its greatest. */
    iridescence_thickness_texture?: string | Texture | Blob;
    /** Red and green give the direction; blue multiplies anisotropy. */
    anisotropy_texture?: string | Texture | Blob;
}

/** Rounds a coarse mesh into a smooth surface. */
export interface Subdivide {
    /** For polygons, or for triangles. @default "catmull-clark" */
    scheme?: "catmull-clark" | "loop";
    /** Each makes four times as many faces. @default 3 */
    levels?: number;
}

/** Moves a surface along its normals. */
export interface Displacement {
    /** An image whose red is the height. */
    source: string | Blob;
    /** From black to white, in the object's own units. @default 0.1 */
    height?: number;
    /** The grey that stays in place, from 0 for black. @default 0 */
    midlevel?: number;
    /** Multiplies u and v. @default [1,1] */
    scale?: number | [number, number];
    /** Is then added to u and v. @default [0,0] */
    offset?: [number, number];
    /** How far triangles may be from the heights. Left out, it suits the object's size and the height. */
    tolerance?: number;
}

/** Removes triangles, until the ratio or the error is reached. */
export interface Simplify {
    /** The share of triangles to keep. */
    ratio?: number;
    /** How far the surface may move, in the object's own units. */
    error?: number;
}

/** Levels of detail, chosen by size on screen. */
export interface Lod {
    /** Makes levels by simplifying. With `levels`, it is off unless given. @default true */
    automatic?: boolean;
    /** How many pixels a level that is made for the object may be from it. @default 1 */
    error?: number;
    /** Stand-ins, for ever smaller sizes. */
    levels?: Level[];
}

/** As OpenCV means them: pixel centres are whole numbers. */
export interface Intrinsics {
    /** The focal length in pixel widths; if orthographic, pixels to a unit of the scene. */
    fx: number;
    /** The same in pixel heights. Left out, fx. */
    fy?: number;
    /** The column on the view axis. Left out, the middle. */
    cx?: number;
    /** The row on the view axis. Left out, the middle. */
    cy?: number;
}

/** A light's shadow maps. */
export interface Shadow {
    /** Whether the light casts shadows. @default true */
    enabled?: boolean;
    /** The side of each map in texels. Left out, it follows the picture's size and the number of maps. */
    resolution?: number;
    /** How the shadow's edge is softened. Left out, pcf, or pcss for a light that has a size. */
    filter?: "pcf" | "hard" | "poisson" | "pcss" | "ray-traced";
    /** How many maps of a directional light share the view. Left out, as many as its depth needs. */
    cascades?: number;
}

/** Dims ambient and environment light where nearby surfaces hide it. */
export interface Occlusion {
    /** It is hbao for true, and in an object that names none. @default "none" */
    method?: boolean | "none" | "ssao" | "hbao" | "ray-traced";
    /** How far off a surface still hides light, in scene units. Left out, it follows the scene's size. */
    radius?: number;
    /** The power that the unhidden share of light is raised to. @default 2 */
    strength?: number;
}

/** A rectangle of pixels. */
export interface Region {
    /** From the left. @default 0 */
    x?: number;
    /** From the top. @default 0 */
    y?: number;
    /** Across. */
    width: number;
    /** Down. */
    height: number;
}

/** The edges that can be seen, over the surface or in its place. */
export interface Wireframe {
    /** It is over for true, and in an object that names none. @default "none" */
    mode?: boolean | "none" | "over" | "alone";
    /** Of the lines, which are not lit. @default [0,0,0] */
    color?: ColorName | [number, number, number];
    /** In pixels. @default 1 */
    width?: number;
}

/** A mode, or factors and an operation. */
export interface Blend {
    /** A ready-made blend; auto leaves it to render.transparency. Not with "src", "dst", "src_alpha", "dst_alpha" or "operation". @default "auto" */
    mode?: "auto" | "alpha" | "additive" | "multiply";
    /** Multiplies the fragment's colour. @default "one" */
    src?: "zero" | "one" | "src" | "one-minus-src" | "src-alpha" | "one-minus-src-alpha" | "dst" | "one-minus-dst" | "dst-alpha" | "one-minus-dst-alpha";
    /** Multiplies the picture's colour. @default "zero" */
    dst?: "zero" | "one" | "src" | "one-minus-src" | "src-alpha" | "one-minus-src-alpha" | "dst" | "one-minus-dst" | "dst-alpha" | "one-minus-dst-alpha";
    /** Multiplies the fragment's alpha. @default "one" */
    src_alpha?: "zero" | "one" | "src" | "one-minus-src" | "src-alpha" | "one-minus-src-alpha" | "dst" | "one-minus-dst" | "dst-alpha" | "one-minus-dst-alpha";
    /** Multiplies the picture's alpha. @default "one-minus-src-alpha" */
    dst_alpha?: "zero" | "one" | "src" | "one-minus-src" | "src-alpha" | "one-minus-src-alpha" | "dst" | "one-minus-dst" | "dst-alpha" | "one-minus-dst-alpha";
    /** Combines the two products. @default "add" */
    operation?: "add" | "subtract" | "reverse-subtract" | "min" | "max";
}

/** Tests and changes a buffer of 8 bits that starts at 0. */
export interface Stencil {
    /** How ref must compare with the buffer; auto is always. @default "auto" */
    compare?: "auto" | "never" | "less" | "equal" | "less-equal" | "greater" | "not-equal" | "greater-equal" | "always";
    /** The value to compare, and to replace with. @default 0 */
    ref?: number;
    /** What happens to the buffer where both tests pass. @default "keep" */
    pass?: "keep" | "zero" | "replace" | "invert" | "increment-clamp" | "decrement-clamp" | "increment-wrap" | "decrement-wrap";
    /** Where the stencil test fails. @default "keep" */
    fail?: "keep" | "zero" | "replace" | "invert" | "increment-clamp" | "decrement-clamp" | "increment-wrap" | "decrement-wrap";
    /** Where it passes, and the depth test fails. @default "keep" */
    depth_fail?: "keep" | "zero" | "replace" | "invert" | "increment-clamp" | "decrement-clamp" | "increment-wrap" | "decrement-wrap";
    /** The bits that are compared. @default 255 */
    read_mask?: number;
    /** The bits that are changed. @default 255 */
    write_mask?: number;
}

/** An image laid over a surface. */
export interface Texture {
    /** A PNG, JPEG, WebP, TGA, BMP, TIFF, GIF or DDS image. */
    source: string | Blob;
    /** How texels are blended. @default "trilinear" */
    filter?: "trilinear" | "nearest" | "bilinear" | "bicubic" | "anisotropic" | "ewa";
    /** What lies beyond the image's edges. @default "repeat" */
    wrap?: "repeat" | "clamp" | "mirror" | "mirror-once" | "border";
    /** The same for left and right; auto goes by wrap. @default "auto" */
    wrap_u?: "auto" | "repeat" | "clamp" | "mirror" | "mirror-once" | "border";
    /** The same for top and bottom; auto goes by wrap. @default "auto" */
    wrap_v?: "auto" | "repeat" | "clamp" | "mirror" | "mirror-once" | "border";
    /** Which of a model's texture coordinates it follows. @default 0 */
    uv_set?: number;
    /** Multiplies u and v. @default [1,1] */
    scale?: number | [number, number];
    /** Is then added to u and v. @default [0,0] */
    offset?: [number, number];
}

/** A stand-in for an object that is small on screen. */
export interface Level {
    /** It is drawn when the diagonal of the object's box spans fewer pixels than this. @default 0 */
    below: number;
    /** What is drawn, placed like a child. With no material of its own, it gets the object's. */
    object: SceneObject;
}

/** #rrggbb, #rgb or a CSS colour name, in sRGB. */
export type ColorName = string;

/** Flat, or with a row for each vertex or primitive. */
export type Numbers = number[] | number[][];

/** Numbers, or a colour for each vertex. */
export type VertexColors = Numbers | Array<ColorName | number[]>;

/** 3 or 4 rows of 4 numbers, or 16 numbers column by column as in glTF. A fourth row is 0, 0, 0, 1. */
export type Matrix = [number, number, number, number][] | number[];
