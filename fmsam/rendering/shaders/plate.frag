in vec2 local;
flat in vec3 shape;
flat in vec4 base;

out vec4 color;

void main() {
    vec2 outside = abs(local) - shape.xy + shape.z;
    float edge = length(max(outside, 0.0)) + min(max(outside.x, outside.y), 0.0) - shape.z;
    color = vec4(base.rgb, 1.0) * base.a * clamp(0.5 - edge, 0.0, 1.0);
}
