//! The list of generators. Nothing outside this directory names one.

use crate::Result;
use crate::generator::{Description, Generator};
use crate::options::Options;

pub(crate) type Constructor = fn(&mut Options) -> Result<Any>;

/// Declares each module, and joins their generators in an enum, so that no call goes through a pointer.
macro_rules! generators {
    ($($module:ident::$name:ident,)*) => {
        $(mod $module;)*

        #[derive(Clone, Debug, PartialEq, Eq)]
        pub(crate) enum Any {
            $($name($module::$name),)*
        }

        pub(crate) const ALL: &[(&Description, Constructor)] =
            &[$((&$module::$name::DESCRIPTION, |options| $module::$name::new(options).map(Any::$name)),)*];

        /// Evaluates `$body` with `$generator` bound to whichever one `$any` holds.
        macro_rules! dispatch {
            ($any:expr, $generator:ident => $body:expr) => {
                match $any {
                    $($crate::generators::Any::$name($generator) => $body,)*
                }
            };
        }
        pub(crate) use dispatch;
    };
}

// Messages list them in this order.
generators! {
    segment::Segment,
    snowflake::Snowflake,
    business::Business,
    code::Code,
    serial::Serial,
    gapless::Gapless,
    ulid::Ulid,
    uuidv7::UuidV7,
    uuidv4::UuidV4,
    typeid::TypeId,
    ksuid::Ksuid,
    nanoid::NanoId,
    composite::Composite,
}
