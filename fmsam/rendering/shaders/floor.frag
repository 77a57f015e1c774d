in vec2 place;

out vec4 color;

void main() {
    color = ground(place);
}
