"""Lines runs up case by case, and refuses runs that were not measured alike."""
