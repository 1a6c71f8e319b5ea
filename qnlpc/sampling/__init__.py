"""Run sentences shot by shot, on devices and emulators. `qnlpc.Sampler` is the way in."""
