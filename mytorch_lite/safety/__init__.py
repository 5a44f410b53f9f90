"""These files keep a gradient from being silently wrong. No exercise needs to know about them."""
