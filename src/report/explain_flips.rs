//! A row or a board after each flip, or why no flips solve it.

use std::io::{self, Write};

use super::output::Output;
use super::wording::{digits, push, push_list};
use crate::puzzle::{FlipPlan, Surface};

/// The most cells of a row that are shown. All of a long row after each flip would be quadratic.
const WINDOW: usize = 40;
/// The most numbers that one sentence lists.
const MOST_LISTED: usize = 30;

pub fn write(output: &mut Output<impl Write>, plan: &FlipPlan) -> io::Result<()> {
    let witness = plan.flips.as_ref().err();
    let mut cells = plan.cells.clone();
    let widest_caption =
        "  flip ".len() + plan.surface.cell_noun.len() + 1 + digits().format(cells.len()).len();
    let mut step = |flip: Option<u32>, cells: &[bool]| {
        let held = output.held();
        let start = held.len();
        push(held, ["  "]);
        push_caption(held, plan, flip);
        if plan.is_row() {
            held.resize(start + widest_caption + 2, b' ');
            push_row(held, plan.surface, cells, flip.map_or(0, |number| number as usize - 1))?;
        } else {
            push_board(held, plan, cells, witness.map(Vec::as_slice));
        }
        output.pass_on_if_full()
    };
    step(None, &cells)?;
    for &number in plan.flips.iter().flatten() {
        plan.play(&mut cells, number);
        step(Some(number), &cells)?;
    }
    if let Some(witness) = witness {
        push_reason(output.held(), plan, witness, ["  ", "\n"]);
    }
    Ok(())
}

/// Names the start or a flip: `flip bowl 4`, or `flip row 2, column 3`.
pub fn push_caption(out: &mut Vec<u8>, plan: &FlipPlan, flip: Option<u32>) {
    match flip {
        None => push(out, ["start"]),
        Some(number) if plan.is_row() => {
            push(out, ["flip ", plan.surface.cell_noun, " ", digits().format(number)]);
        }
        Some(number) => {
            let index = number as usize - 1;
            let (row, column) = (index / plan.columns + 1, index % plan.columns + 1);
            push(out, ["flip row ", digits().format(row), ", column ", digits().format(column)]);
        }
    }
}

/// Says why a case is impossible, in three sentences that a person can check. One text stands
/// `before` each and one `after`. On a board, the cells of the witness must have been marked.
pub fn push_reason(
    out: &mut Vec<u8>,
    plan: &FlipPlan,
    witness: &[u32],
    [before, after]: [&str; 2],
) {
    let Surface { cell_noun, states: [_, state], either_goal, .. } = *plan.surface;
    if plan.is_row() {
        push(out, [before, "Look at ", cell_noun, "s "]);
        push_list(out, &witness[..witness.len().min(MOST_LISTED)]);
        if let [.., last] = witness[witness.len().min(MOST_LISTED)..] {
            push(out, [", and so on up to ", digits().format(last)]);
        }
    } else {
        push(
            out,
            [before, "Look at the ", digits().format(witness.len()), " marked ", cell_noun, "s"],
        );
    }
    let set = witness.iter().filter(|&&number| plan.cells[number as usize - 1]).count();
    let verb = if set == 1 { " is " } else { " are " };
    push(out, [".", after, before, "Of those, ", digits().format(set), verb, state]);
    push(out, [", and every flip turns an even number of them.", after]);
    push(out, [before, "So that count stays odd, but the goal needs 0"]);
    if either_goal {
        push(out, [" or ", digits().format(witness.len())]);
    }
    push(out, [".", after]);
}

/// Writes a board as it is typed, below its caption.
fn push_board(out: &mut Vec<u8>, plan: &FlipPlan, cells: &[bool], marked: Option<&[u32]>) {
    let push_lines = |out: &mut Vec<u8>, symbol: &dyn Fn(usize) -> u8| {
        for start in (0..cells.len()).step_by(plan.columns) {
            push(out, ["\n    "]);
            out.extend((start..start + plan.columns).map(symbol));
        }
        out.push(b'\n');
    };
    push_lines(out, &|index| symbol(plan.surface, cells[index]));
    if let Some(marked) = marked {
        push(out, ["  marked"]);
        push_lines(out, &|index| if marked.contains(&(index as u32 + 1)) { b'x' } else { b'.' });
    }
}

/// Writes a row, or of a long one the cells near index `focus`.
fn push_row(out: &mut Vec<u8>, surface: &Surface, cells: &[bool], focus: usize) -> io::Result<()> {
    let start = focus.saturating_sub(WINDOW / 2).min(cells.len().saturating_sub(WINDOW));
    let near = &cells[start..cells.len().min(start + WINDOW)];
    let end = out.len();
    out.resize(end + near.len() * 2, b' ');
    for (spelt, &cell) in out[end..].chunks_exact_mut(2).zip(near) {
        spelt[0] = symbol(surface, cell);
    }
    if near.len() < cells.len() {
        write!(out, "({}s {} to {}) ", surface.cell_noun, start + 1, start + WINDOW)?;
    }
    out.pop();
    out.push(b'\n');
    Ok(())
}

fn symbol(surface: &Surface, is_set: bool) -> u8 {
    surface.symbols[usize::from(is_set)] as u8
}
