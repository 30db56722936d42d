//! What each generator takes and gives.

mod all;
mod definitions;
mod nanoid;
mod ordered;
mod periods;
