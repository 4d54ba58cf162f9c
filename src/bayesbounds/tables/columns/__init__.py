"""The resolver, which gives each column its role, and the roles that jobs ask it for."""
