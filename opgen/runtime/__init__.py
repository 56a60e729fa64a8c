"""What a call needs: argument checks, planning, and the native code that runs kernels."""
