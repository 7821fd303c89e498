"""Real servers, the worker and a busy application, for the tests and the demo."""
