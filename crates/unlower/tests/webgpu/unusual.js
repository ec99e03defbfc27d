// Each case is legal, or nearly so, and has something that few apps have. `CASE` stands for the name of one.
const device = await (await navigator.gpu.requestAdapter()).requestDevice();

/** @param {number} size */
function buffer(size) {
  const made = device.createBuffer({ size, usage: 0xcc });
  device.queue.writeBuffer(made, 0, new Float32Array(4).fill(1));
  return { buffer: made };
}

/** @param {string} code @param {object[]} resources @param {number} [grid] @param {object} [constants] */
function run(code, resources, grid = 1, constants = {}) {
  const compute = { module: device.createShaderModule({ code }), constants };
  const pipeline = device.createComputePipeline({ layout: "auto", compute });
  const entries = resources.map((resource, binding) => ({ binding, resource }));
  const encoder = device.createCommandEncoder();
  const pass = encoder.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
  pass.dispatchWorkgroups(grid);
  pass.end();
  device.queue.submit([encoder.finish()]);
}

/** The first variable is read, and the others are written.
 * @param {number} size @param {string} body @param {...string} types */
function shader(size, body, ...types) {
  const declare = (type, at) =>
    `@group(0) @binding(${at}) var<storage${at ? ", read_write" : ""}> ${"xyzw"[at]}: ${type};`;
  return `${types.map(declare).join("\n")}
    @compute @workgroup_size(${size}) fn main(@builtin(global_invocation_id) g: vec3u) { ${body} }`;
}

/** @param {number} count @param {(number: number) => string} line */
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index + 1)).join("\n");
const FLOATS = "array<f32>";
const small = () => [buffer(64), buffer(64)];

const cases = {
  halfAWord: () => run(`enable f16; ${shader(3, "y[g.x] = exp(x[g.x]);", "array<f16, 3>", "array<f16, 3>")}`, small()),
  unknownConstant() {
    const code = `override n = 4u; ${shader(8, "if (g.x < n) { y[g.x] = exp(x[g.x]); }", FLOATS, FLOATS)}`;
    run(code, small());
    run(code, small(), 1, { n: Math.random() });
  },
  sparseOutput() {
    const body = `var sum = 0.0;
      for (var k = 0u; k < 8192; k++) { sum += x[k] * x[8192 + g.x]; }
      y[g.x] = sum;
      if (g.x % 128 == 0) { z[g.x / 128] = x[g.x]; }
      w[g.x] = x[g.x];`;
    run(shader(128, body, FLOATS, FLOATS, FLOATS, FLOATS), Array.from({ length: 4 }, () => buffer(1 << 16)), 16);
  },
  sharedSums() {
    const sums = lines(60, (at) => `let h${at} = h${at - 1} * 3 + h${at - 1} * 5;`);
    run(shader(4, `let h0 = x[g.x]; ${sums} y[g.x] = x[h60];`, "array<u32>", "array<u32>"), small());
  },
  nestedStructs() {
    const structs = `struct S0 { a: f32 } ${lines(27, (at) => `struct S${at} { a: S${at - 1}, b: S${at - 1} }`)}`;
    const code = `${structs} struct T { first: f32, rest: S27 } ${shader(1, "y.first = x[0];", FLOATS, "T")}`;
    for (let round = 0; round < 50; round++) run(code, small(), 0);
  },
  nestedArrays() {
    const nested = "array<array<array<array<array<f32>, 4096>, 4096>, 4096>, 4096>";
    run(`struct S { a: f32, @size(4) @align(4) b: ${nested} } ${shader(1, "y[0] = x.a;", "S", FLOATS)}`, small());
  },
  hugeUniform() {
    run(shader(1, "y[0] = x[0].x;", "array<vec4f, 50000000>", FLOATS).replace("storage", "uniform"), small());
  },
  immediates: () => run(`var<immediate> scale: f32; ${shader(4, "y[g.x] = x[g.x] * scale;", FLOATS, FLOATS)}`, small()),
  otherLayer() {
    const texture = device.createTexture({ size: [4, 1, 2], format: "r32float", usage: 12 });
    const layer = (baseArrayLayer) => texture.createView({ dimension: "2d", baseArrayLayer });
    const withTexture = (type, body) => `@group(0) @binding(2) var t: ${type}; ${shader(4, body, FLOATS, FLOATS)}`;
    const store = "textureStore(t, g.xy, vec4f(exp(x[g.x]))); _ = &y;";
    run(withTexture("texture_storage_2d<r32float, write>", store), [...small(), layer(0)]);
    run(withTexture("texture_2d<f32>", "y[g.x] = textureLoad(t, g.xy, 0).x * x[g.x];"), [...small(), layer(1)]);
  },
  indexFormat() {
    const pass = device.createCommandEncoder().beginRenderPass({ colorAttachments: [] });
    pass.setPipeline(device.createRenderPipeline({ layout: "auto", vertex: {} }));
    pass.setIndexBuffer(buffer(16).buffer, "uint255x255");
    pass.drawIndexed(1, 1, 2 ** 52);
  },
};
cases.CASE();
