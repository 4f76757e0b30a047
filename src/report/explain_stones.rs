//! What each node of a tree needs and why, and then the moves.

use std::io::{self, Write};

use super::output::Output;
use super::wording::{digits, push, push_list};
use crate::puzzle::{StonePlan, StoneStep};

const RULE: &str = "  A leaf needs 1 stone. Each finished child holds 1 while the later ones are
  worked on, so the child that needs most goes first, when none is held.
";

/// The rule is the same for every tree, so only the first of a file is told `with_rule`.
pub fn write(output: &mut Output<impl Write>, plan: &StonePlan, with_rule: bool) -> io::Result<()> {
    if with_rule {
        push(output.held(), [RULE]);
    }
    for step in plan.steps().filter(|step| !step.lifted.is_empty()) {
        write_need(output, plan, &step)?;
    }
    push(output.held(), ["  moves:\n"]);
    plan.steps().try_for_each(|step| {
        let held = output.held();
        if step.lifted.is_empty() {
            push(held, ["    put a stone on leaf "]);
        } else {
            push(held, ["    lift from "]);
            push_list(held, &step.lifted);
            push(held, [" and put a stone on node "]);
        }
        push(held, [digits().format(step.node), " (", digits().format(step.in_use), " in use)\n"]);
        output.pass_on_if_full()
    })
}

fn write_need(
    output: &mut Output<impl Write>,
    plan: &StonePlan,
    step: &StoneStep,
) -> io::Result<()> {
    let need = |node: u32| plan.needs[node as usize];
    let held = output.held();
    push(
        held,
        ["  node ", digits().format(step.node), " needs ", digits().format(need(step.node))],
    );
    match step.lifted[..] {
        [child] => push(held, [", as its only child ", digits().format(child), " does\n"]),
        [neediest, ..] if need(neediest) == 1 => push(
            held,
            [", one for each of its ", digits().format(step.lifted.len()), " children\n"],
        ),
        _ => {
            push(held, [", the most of:\n"]);
            for (&child, waiting) in step.lifted.iter().zip(0_u32..) {
                let held = output.held();
                push(
                    held,
                    ["    child ", digits().format(child), " needs ", digits().format(need(child))],
                );
                push(held, [" + ", digits().format(waiting), " held = "]);
                push(held, [digits().format(need(child) + waiting), "\n"]);
                output.pass_on_if_full()?;
            }
        }
    }
    output.pass_on_if_full()
}
