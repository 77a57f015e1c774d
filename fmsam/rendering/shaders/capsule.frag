in vec2 local;
flat in vec4 shape;
flat in vec3 depths;
flat in vec2 along;
flat in vec4 base;

out vec4 color;

const vec3 KEY = normalize(vec3(-0.45, 0.7, 0.6));
const vec3 HALFWAY = normalize(KEY + vec3(0.0, 0.0, 1.0));

void main() {
    float len = max(shape.x, 1e-4);
    float nearest = clamp(local.x, 0.0, len);
    float radius = mix(shape.y, shape.z, nearest / len);
    float edge = radius - length(vec2(local.x - nearest, local.y));
    // Smoothing the edge here costs a fraction of multisampling.
    float alpha = clamp(edge + 0.5, 0.0, min(2.0 * radius, 1.0)) * base.a;
    if (alpha < 0.004) discard;

    // The surface is that of a sphere on the axis, further along it the more it tilts.
    float thickness = sqrt(max(radius * radius - local.y * local.y, 0.0));
    float centre = clamp(local.x + thickness * shape.w, 0.0, len);
    vec2 slope = vec2(local.x - centre, local.y) / max(radius, 0.5);
    slope /= max(length(slope), 1.0);
    float facing = sqrt(max(1.0 - dot(slope, slope), 0.0));
    vec3 normal = vec3(slope.x * along + slope.y * vec2(-along.y, along.x), facing);

    float lit = 0.5 + 0.08 * normal.y + 0.46 * max(dot(normal, KEY), 0.0) + 0.13 * facing;
    float gloss = max(dot(normal, HALFWAY), 0.0);
    gloss *= gloss;
    gloss *= gloss;
    gloss *= gloss;
    gloss *= gloss;
    vec3 shaded = base.rgb * lit + 0.24 * gloss * gloss;
    // A line too thin to show its shading keeps its own colour.
    color = vec4(min(mix(base.rgb, shaded, clamp(radius - 1.2, 0.0, 1.0)), 1.0), 1.0) * alpha;

    // A sphere's ends coincide, and a rod that points at us shows its nearer one.
    float share = shape.x > 0.5 ? centre / len : step(0.0, shape.w);
    float depth = mix(depths.x, depths.y, share) - depths.z * facing;
    gl_FragDepth = depth / (depth + 1.0);
}
