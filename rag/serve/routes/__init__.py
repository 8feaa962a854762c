"""The routes, a module for each subject. Each has `router_of(service)`."""
