"""Do two pictures show one capture? Registration, and the aligned view that ST-CCNN judges."""
