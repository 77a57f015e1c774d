// Shared by the fragment shaders: the floor's colour at a place, with premultiplied alpha.

uniform vec4 background;
uniform vec4 floor_color;
uniform vec4 grid_color;
uniform vec4 floor_disc;  // centre, 1 / radius, 1 / grid spacing

vec4 ground(vec2 place) {
    vec2 from_centre = (place - floor_disc.xy) * floor_disc.z;
    float fade = max(1.0 - dot(from_centre, from_centre), 0.0);
    vec2 cell = place * floor_disc.w;
    vec2 pixel = fwidth(cell);
    vec2 lines = max(1.0 - abs(fract(cell + 0.5) - 0.5) / pixel, 0.0);
    // Lines that crowd together would shimmer.
    float line = max(lines.x, lines.y) * max(1.0 - 4.0 * max(pixel.x, pixel.y), 0.0);
    return mix(background, mix(floor_color, grid_color, line), fade * fade);
}
