//! Which parts of a window its app has painted anew. This is how a change shows that no event has told of.

use std::sync::Arc;

use offhand_core::Rect;
use x11rb::NONE;
use x11rb::connection::Connection;
use x11rb::protocol::damage::{ConnectionExt as _, Damage, ReportLevel};
use x11rb::protocol::xfixes::{ConnectionExt as _, Region};

use super::{Failure, X11, Xid};

pub(crate) struct Repaints {
    x11: Arc<X11>,
    window: Xid,
    frame: Xid,
    damage: Damage,
    region: Region,
}

impl Repaints {
    /// Begins to collect. None where the server cannot tell.
    pub fn watch(x11: &Arc<X11>, window: Xid) -> Option<Self> {
        let (link, frame) = (&x11.link, x11.frame(window)?);
        let begin = || {
            // A client has to name its versions before any other request.
            let _ = (link.xfixes_query_version(2, 0)?, link.damage_query_version(1, 1)?);
            let (damage, region) = (link.generate_id()?, link.generate_id()?);
            link.xfixes_create_region(region, &[])?;
            link.damage_create(damage, window, ReportLevel::NON_EMPTY)?;
            let own = Self { x11: x11.clone(), window, frame, damage, region };
            link.damage_subtract(damage, NONE, NONE)?.check()?;
            Ok::<_, Failure>(own)
        };
        begin().ok()
    }

    /// Has the app paint also what is covered from now on, as under a compositor.
    pub fn uncover(&self) {
        let unseen = self.x11.area(self.window).and_then(|area| self.x11.unseen_parts(self.frame, area));
        // If this fails, what is covered is read each time.
        let _ = unseen.is_ok_and(|parts| !parts.is_empty()).then(|| self.x11.uncover(self.window));
    }

    /// The parts of the desktop that were painted since the last call, and those that the app cannot paint because
    /// they are covered or off the screen.
    pub fn take(&self) -> Result<Vec<Rect>, Failure> {
        let (x11, link) = (&self.x11, &self.x11.link);
        link.damage_subtract(self.damage, NONE, self.region)?;
        let (painted, area) = (link.xfixes_fetch_region(self.region)?, x11.area(self.window)?);
        let placed = painted.reply()?.rectangles.into_iter().map(|part| {
            Rect::new(area.x + i32::from(part.x), area.y + i32::from(part.y), part.width.into(), part.height.into())
        });
        let buffered = x11.has_extension("Composite") && x11.has_buffer(self.frame)?;
        Ok(placed.chain(if buffered { Vec::new() } else { x11.unseen_parts(self.frame, area)? }).collect())
    }
}

impl Drop for Repaints {
    fn drop(&mut self) {
        // The damage has gone with its window if that has closed.
        let link = &self.x11.link;
        let _ =
            link.damage_destroy(self.damage).and(link.xfixes_destroy_region(self.region)).and_then(|_| link.flush());
    }
}
