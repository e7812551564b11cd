"""`modevo replay`: one episode as an animation, a picture or a table."""
