//! GNOME 48 and KDE Plasma 6.3 on Wayland, with their own portals. These need Debian 13: `scripts/test-current`.

mod cases;
mod gnome;
mod plasma;
mod session;
