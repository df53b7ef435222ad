//! Where the graph's boxes go, and the lanes in which a long arrow passes the columns between its ends.

use std::collections::HashMap;

use pinion_model::graph::Group;

pub const ROW_HEIGHT: f32 = 22.0;
const GAP: f32 = 7.0;
const SWEEPS: usize = 8;

/// A box, or a lane through one column. The first ones are the groups' boxes, in their order.
struct Node {
    layer: usize,
    height: f32,
    middle: f32,
    neighbours: Vec<usize>,
}

pub struct Layout {
    nodes: Vec<Node>,
    /// By the group that its arrows lead to, and its layer. Arrows to one group share their lanes.
    lanes: HashMap<(usize, usize), usize>,
}

/// A cycle has a row for its caption.
pub fn height(group: &Group) -> f32 {
    ROW_HEIGHT * (group.artifacts.len() + usize::from(group.artifacts.len() > 1)) as f32
}

impl Layout {
    pub fn new(groups: &[Group]) -> Self {
        let node = |layer, height| Node { layer, height, middle: 0.0, neighbours: Vec::new() };
        let mut it = Self {
            nodes: groups.iter().map(|group| node(group.layer, height(group))).collect(),
            lanes: HashMap::new(),
        };
        for (from, to) in
            groups.iter().enumerate().flat_map(|(from, group)| group.needs.iter().map(move |to| (from, *to)))
        {
            for layer in groups[to].layer + 1..groups[from].layer {
                it.lanes.entry((to, layer)).or_insert_with(|| {
                    it.nodes.push(node(layer, 0.0));
                    it.nodes.len() - 1
                });
            }
            let way: Vec<usize> = it.way(from, to).collect();
            for pair in way.windows(2) {
                it.nodes[pair[0]].neighbours.push(pair[1]);
                it.nodes[pair[1]].neighbours.push(pair[0]);
            }
        }
        let layers = groups.iter().map(|group| group.layer + 1).max().unwrap_or(0);
        (0..SWEEPS).flat_map(|_| (0..layers).chain((0..layers).rev())).for_each(|layer| it.level(layer));
        let top = it.nodes.iter().map(|node| node.middle - node.height / 2.0).fold(f32::MAX, f32::min);
        it.nodes.iter_mut().for_each(|node| node.middle = (node.middle - top + 2.0).round());
        it
    }

    fn way(&self, from: usize, to: usize) -> impl Iterator<Item = usize> {
        let between =
            (self.nodes[to].layer + 1..self.nodes[from].layer).rev().map(move |layer| self.lanes[&(to, layer)]);
        [from].into_iter().chain(between).chain([to])
    }

    /// Moves a column's nodes level with their neighbours as far as they fit, so that arrows seldom cross.
    fn level(&mut self, layer: usize) {
        let wish = |node: &Node| match node.neighbours.len() {
            0 => node.middle,
            count => node.neighbours.iter().map(|other| self.nodes[*other].middle).sum::<f32>() / count as f32,
        };
        let column = self.nodes.iter().enumerate().filter(|(_, node)| node.layer == layer);
        let mut wishes: Vec<(f32, usize)> = column.map(|(place, node)| (wish(node), place)).collect();
        wishes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut free, mut drift) = (f32::MIN, 0.0);
        for &(wish, place) in &wishes {
            let node = &mut self.nodes[place];
            node.middle = wish.max(free + node.height / 2.0);
            (free, drift) = (node.middle + node.height / 2.0 + GAP, drift + node.middle - wish);
        }
        wishes.iter().for_each(|(_, place)| self.nodes[*place].middle -= drift / wishes.len() as f32);
    }

    pub fn middle(&self, group: usize) -> f32 {
        self.nodes[group].middle
    }

    pub fn bottom(&self) -> f32 {
        self.nodes.iter().map(|node| node.middle + node.height / 2.0).fold(0.0, f32::max) + 2.0
    }

    /// The layer and height of each point of an arrow, ends included.
    pub fn arrow(&self, from: usize, to: usize) -> Vec<(usize, f32)> {
        self.way(from, to).map(|place| (self.nodes[place].layer, self.nodes[place].middle)).collect()
    }
}
