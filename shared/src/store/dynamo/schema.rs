//! The table's definition, and creating it for those who don't deploy the template.

use std::time::Duration;

use aws_sdk_dynamodb::{
    client::Waiters,
    error::{BuildError, DisplayErrorContext},
    types::{
        AttributeDefinition, BillingMode, GlobalSecondaryIndex, KeySchemaElement, KeyType, Projection, ProjectionType,
        ScalarAttributeType, TimeToLiveSpecification,
    },
};

pub use super::item::{EXPIRY, key_attributes};
use super::{DynamoTable, failure};
use crate::store::{Index, Table, TableError, TableResult, keys};

/// Every key attribute of the table and its indexes. All are strings.
pub fn attributes() -> impl Iterator<Item = &'static str> {
    [None].into_iter().chain(Index::ALL.map(Some)).flat_map(|index| <[_; 2]>::from(key_attributes(index)))
}

fn key_schema(index: Option<Index>) -> Result<Vec<KeySchemaElement>, BuildError> {
    let (partition, sort) = key_attributes(index);
    let element = |(name, kind)| KeySchemaElement::builder().attribute_name(name).key_type(kind).build();
    [(partition, KeyType::Hash), (sort, KeyType::Range)].into_iter().map(element).collect()
}

impl DynamoTable {
    /// Reads one row, so that an operator sees AWS's own reason if the table can't be reached.
    pub async fn probe(&self) -> TableResult<()> {
        self.get(&[keys::instance()]).await.map(drop)
    }

    /// Leaves a table that already exists as it is.
    pub async fn create(&self) -> TableResult<()> {
        let mut request = self
            .client
            .create_table()
            .table_name(&self.name)
            .billing_mode(BillingMode::PayPerRequest)
            .set_key_schema(Some(key_schema(None)?));
        for name in attributes() {
            let attribute = AttributeDefinition::builder().attribute_name(name).attribute_type(ScalarAttributeType::S);
            request = request.attribute_definitions(attribute.build()?);
        }
        for index in Index::ALL {
            let index = GlobalSecondaryIndex::builder()
                .index_name(index.name())
                .set_key_schema(Some(key_schema(Some(index))?))
                .projection(Projection::builder().projection_type(ProjectionType::KeysOnly).build());
            request = request.global_secondary_indexes(index.build()?);
        }
        match request.send().await {
            Err(error) if error.as_service_error().is_some_and(|error| error.is_resource_in_use_exception()) => {
                return Ok(());
            }
            created => created.map_err(failure)?,
        };

        let active = self.client.wait_until_table_exists().table_name(&self.name).wait(Duration::from_secs(300)).await;
        active.map_err(|error| TableError::Unavailable(DisplayErrorContext(&error).to_string()))?;
        let expiry = TimeToLiveSpecification::builder().attribute_name(EXPIRY).enabled(true).build()?;
        let request = self.client.update_time_to_live().table_name(&self.name).time_to_live_specification(expiry);
        request.send().await.map_err(failure)?;
        Ok(())
    }
}
