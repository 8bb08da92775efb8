"""What every tab is made of: a scene, parts drawn into a patch, jobs and texts."""
