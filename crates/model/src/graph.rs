//! An environment's dependencies, arranged to be read: cycles are drawn together, and implied arrows are dropped.

use std::collections::{BTreeMap, BTreeSet};

use petgraph::{
    Direction,
    algo::kosaraju_scc,
    graph::{DiGraph, NodeIndex},
};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Name, Result, environment::Environment};

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Graph {
    /// Each comes after all that it needs.
    pub groups: Vec<Group>,
    /// Artifacts that are needed and not pinned. Each is a group too.
    pub missing: Vec<Name>,
}

/// One artifact, or several that need each other.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Group {
    pub artifacts: Vec<Name>,
    /// 0 if it needs no other group, and otherwise one more than the highest that it needs.
    pub layer: usize,
    /// The places in `groups` of those that it needs, less those that it also reaches through another.
    pub needs: Vec<usize>,
}

type Network<'a> = DiGraph<&'a Name, ()>;

fn reach(network: &Network, start: NodeIndex, direction: Direction) -> BTreeSet<NodeIndex> {
    let (mut seen, mut ahead) = (BTreeSet::from([start]), vec![start]);
    while let Some(node) = ahead.pop() {
        ahead.extend(network.neighbors_directed(node, direction).filter(|next| seen.insert(*next)));
    }
    seen
}

impl Graph {
    /// With `focus`, only that artifact, all that it needs, and all that needs it.
    pub fn new(environment: &Environment, focus: Option<&Name>) -> Result<Self> {
        let (mut network, mut nodes) = (Network::new(), BTreeMap::new());
        for (artifact, pin) in &environment.pins {
            let from = *nodes.entry(artifact).or_insert_with(|| network.add_node(artifact));
            for needs in pin.push.enforced() {
                let to = *nodes.entry(&needs.name).or_insert_with(|| network.add_node(&needs.name));
                network.add_edge(from, to, ());
            }
        }
        if let Some(focus) = focus {
            let start = *nodes.get(focus).ok_or_else(|| {
                Error::not_found(format!("{} does not pin {focus}.", environment.summary.name))
                    .remedy("Choose one that it pins.")
            })?;
            let near = &reach(&network, start, Direction::Outgoing) | &reach(&network, start, Direction::Incoming);
            network = network.filter_map(|node, name| near.contains(&node).then_some(*name), |_, _| Some(()));
        }
        let missing =
            network.node_weights().filter(|name| !environment.pins.contains_key(**name)).map(|name| (*name).clone());
        Ok(Self { missing: missing.collect(), groups: groups(&network) })
    }
}

fn groups(network: &Network) -> Vec<Group> {
    // These come with each after all that it leads to.
    let cycles = kosaraju_scc(network);
    let place_of: BTreeMap<_, _> =
        cycles.iter().enumerate().flat_map(|(place, it)| it.iter().map(move |node| (*node, place))).collect();
    let (mut groups, mut reaches) = (Vec::<Group>::new(), Vec::<Vec<u64>>::new());
    for (place, members) in cycles.iter().enumerate() {
        let direct: BTreeSet<usize> =
            members.iter().flat_map(|node| network.neighbors(*node)).map(|node| place_of[&node]).collect();
        // One bit for each group. Going from the last, a group is seen before any that it reaches.
        let (mut reached, mut needs) = (vec![0_u64; place / 64 + 1], Vec::new());
        for &other in direct.iter().rev().filter(|other| **other != place) {
            if reached[other / 64] & (1 << (other % 64)) == 0 {
                needs.push(other);
                reached.iter_mut().zip(&reaches[other]).for_each(|(mine, theirs)| *mine |= theirs);
            }
        }
        reached[place / 64] |= 1 << (place % 64);
        reaches.push(reached);
        let mut artifacts: Vec<Name> = members.iter().map(|node| network[*node].clone()).collect();
        artifacts.sort();
        groups.push(Group {
            artifacts,
            layer: needs.iter().map(|other| groups[*other].layer + 1).max().unwrap_or(0),
            needs,
        });
    }
    groups
}
