"""The cuda and cpu back ends, behind one interface."""
