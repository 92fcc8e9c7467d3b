"""What a log says, in terms that belong to no tool."""
