"""`credent app`: the workflow in a browser. It needs the `app` extra."""
