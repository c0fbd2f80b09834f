"""calibad beside other methods, on the same rows."""
