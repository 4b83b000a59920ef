"""What makes a call safe, whatever the method: novelty, calibration and thresholds."""
