"""`credent app`: pages over the commands. It needs the `app` extra."""
