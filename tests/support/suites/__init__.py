"""Tests that run against more than one kind of server. A test module supplies the server."""
