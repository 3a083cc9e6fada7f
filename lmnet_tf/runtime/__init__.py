"""Arrays to answers: framing, LiteRT, maps and objects. It opens no picture or video."""
