"""Principal and partial least squares components."""
