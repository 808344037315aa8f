//! When a freeze is in force, and which actions it blocks.

use jiff::{SignedDuration, Timestamp};

use crate::freeze::recognise::doubt::{Doubt, DoubtKind};
use crate::freeze::recognise::record::Record;
use crate::parse::date::{self, Moment};
use crate::parse::text::brief;
use crate::parse::time;
use crate::parse::window::{self, Window};
use crate::policy::action::Action;
use crate::policy::field::Field;

/// By default, always and every change.
#[derive(Clone, Debug, Default)]
pub struct Terms {
    pub starts: Option<Moment>,
    pub only: Vec<Action>,
    during: Vec<Window>,
    except: Vec<Window>,
}

impl Terms {
    pub fn read(record: &Record, expires: Option<Moment>, order: Option<date::Order>) -> Result<Self, Doubt> {
        // A slip in either year would otherwise give a freeze that is never in force.
        let starts = |text: &str| match (beginning(text, order)?, expires) {
            (starts, Some(expires)) if starts.start() > expires.end() => {
                Err(format!("it is after the expiry, {expires}"))
            }
            (starts, _) => Ok(Some(starts)),
        };
        Ok(Self {
            starts: read_field(record, Field::Starts, starts)?,
            only: read_field(record, Field::Only, Action::read_list)?,
            during: read_field(record, Field::During, window::parse_all)?,
            except: read_field(record, Field::Except, window::parse_all)?,
        })
    }

    pub fn is_in_force(&self, now: Timestamp) -> bool {
        self.starts.is_none_or(|starts| starts.start() <= now) && self.is_in_its_windows(now)
    }

    pub fn is_in_force_throughout(&self, from: Timestamp, until: Timestamp) -> bool {
        self.is_in_force(from) && self.edges(from, until).all(|time| self.is_in_its_windows(time))
    }

    /// Whether `except` leaves anything of it, by the time that a 29 February has come round.
    pub fn are_ever_in_force(&self, now: Timestamp) -> bool {
        let in_four_years = time::after(now, SignedDuration::from_hours(4 * 366 * 24));
        self.edges(now, in_four_years).any(|time| self.is_in_its_windows(time))
    }

    /// The next instant at which one of its windows can open or close.
    pub fn next_edge(&self, after: Timestamp) -> Option<Timestamp> {
        let edges = self.during.iter().chain(&self.except).map(|window| window.next_edge(after));
        edges.min().filter(|edge| *edge > after)
    }

    fn edges(&self, from: Timestamp, until: Timestamp) -> impl Iterator<Item = Timestamp> {
        std::iter::successors(Some(from), |time| self.next_edge(*time)).take_while(move |time| *time <= until)
    }

    fn is_in_its_windows(&self, instant: Timestamp) -> bool {
        let is_open = |windows: &[Window]| windows.iter().any(|window| window.contains(instant));
        (self.during.is_empty() || is_open(&self.during)) && !is_open(&self.except)
    }
}

fn read_field<T: Default>(
    record: &Record,
    field: Field,
    read: impl Fn(&str) -> Result<T, String>,
) -> Result<T, Doubt> {
    let Some(written) = record.written(field) else { return Ok(T::default()) };
    read(&written.text).map_err(|why| Doubt {
        source: record.source,
        key: record.key.clone(),
        span: written.span,
        kind: DoubtKind::Unreadable { field, why },
        only: &[],
    })
}

pub fn beginning(text: &str, order: Option<date::Order>) -> Result<Moment, String> {
    date::parse(text, order).map(Moment::as_beginning).map_err(|error| match error {
        date::Error::UnknownZone => format!("`{}` names no known zone", brief(text)),
        _ => format!("`{}` is not a clear date; write YYYY-MM-DD", brief(text)),
    })
}
