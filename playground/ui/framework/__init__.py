"""What every tab is made of: a scene, parts rendered into a patch, tasks and texts."""
