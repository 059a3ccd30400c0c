"""Timings for docs/performance.md. Run each as a module from the top folder, on an idle machine."""
