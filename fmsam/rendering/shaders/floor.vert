// A polygon around the floor's disc, so that few pixels outside it are shaded.

uniform vec4 floor_disc;

out vec2 place;

void main() {
    float angle = float(gl_VertexID) * radians(30.0);
    place = floor_disc.xy + vec2(cos(angle), sin(angle)) / floor_disc.z;
    gl_Position = on_floor(place);
}
