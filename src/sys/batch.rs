//! Hosts are read, judged and dropped a batch at a time, so memory does not grow with the fleet.

use anyhow::Result;

pub const BATCH: usize = 1024;

/// Makes something of each host or record, on any thread.
pub type Map<'a, From, To> = &'a (dyn Fn(From) -> To + Sync);

/// Receives what was made, in order.
pub type Take<'a, T> = &'a mut dyn FnMut(T) -> Result<()>;

/// Works on each batch in the background, while this thread takes the results of the one before it and
/// fetches the one after.
pub fn pipeline<B: Sync, T: Send>(
    mut batches: impl Iterator<Item = Result<B>>,
    work: impl Fn(&B) -> Vec<T> + Sync,
    take: Take<T>,
) -> Result<()> {
    let mut done = Vec::new();
    let mut current = batches.next().transpose()?;
    while let Some(batch) = current {
        let mut results = Vec::new();
        current = rayon::in_place_scope(|scope| {
            scope.spawn(|_| results = work(&batch));
            done.drain(..).try_for_each(&mut *take)?;
            batches.next().transpose()
        })?;
        done = results;
    }
    done.into_iter().try_for_each(take)
}
