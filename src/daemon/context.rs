//! The settings and the folders that work is done with.

use std::sync::{Arc, PoisonError, RwLock};

use super::scheduler::{Mode, Policy};
use crate::config::Config;
use crate::pipeline::Reading;
use crate::spool::Spool;

/// A reload or a replaced folder makes a new one.
pub struct Context {
    pub config: Config,
    pub reading: Reading,
    pub policy: Policy,
    pub spool: Spool,
}

impl Context {
    fn new(config: Config, mode: Mode, spool: Spool) -> Arc<Self> {
        Arc::new(Self {
            reading: Reading::from(&config),
            policy: Policy::new(&config, mode),
            config,
            spool,
        })
    }
}

/// The context that holds now. A job takes it when it starts, and a removal when it happens.
#[derive(Clone)]
pub struct Current(Arc<RwLock<Arc<Context>>>);

impl Current {
    pub fn new(config: Config, mode: Mode, spool: Spool) -> Self {
        Self(Arc::new(RwLock::new(Context::new(config, mode, spool))))
    }

    pub fn get(&self) -> Arc<Context> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn set_config(&self, config: Config) {
        let mut context = self.0.write().unwrap_or_else(PoisonError::into_inner);
        *context = Context::new(config, context.policy.mode, context.spool.clone());
    }

    pub fn set_spool(&self, spool: Spool) {
        let mut context = self.0.write().unwrap_or_else(PoisonError::into_inner);
        *context = Context::new(context.config.clone(), context.policy.mode, spool);
    }
}
