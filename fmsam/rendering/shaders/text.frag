in vec2 texel;

uniform sampler2D ink;
uniform vec4 tint;

out vec4 color;

void main() {
    color = tint * texture(ink, texel).r;
}
