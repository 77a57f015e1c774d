"""The demo clip's animation: a route, the feet that follow it, and the body above them."""
