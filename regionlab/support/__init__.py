"""What every package needs: errors, files, progress, parallel work, and the look of reports."""
