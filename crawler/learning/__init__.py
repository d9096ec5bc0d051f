"""What a site's pages show together: its template, its views, its traps and its noise. No I/O."""
