//! The SAM template: a function, integration, route and permission for each route.

use chorus_shared::{
    store::{Index, dynamo::schema},
    transport::Route,
};
use serde_json::{Value, json};

const PATH: &str = "infra/template.yaml";
/// CloudFormation allows 500.
const MOST_RESOURCES: usize = 450;

fn resources_of(route: Route) -> String {
    let name = route.name();
    let id: String = name.split(['.', '_']).map(|word| word[..1].to_uppercase() + &word[1..]).collect();
    let key = route.method_and_path().map_or("$default".into(), |(method, path)| format!("{method} {path}"));
    let role = match route {
        Route::Rpc | Route::Mcp => "Transfer",
        Route::Command(_) if ["admin.export", "admin.import"].contains(&name) => "Transfer",
        Route::Command(entry) if entry.writes() => "Writer",
        Route::Github | Route::Board => "Writer",
        Route::Command(_) | Route::Stream => "Reader",
        Route::Public => "Public",
    };
    format!(
        r#"
  {id}Function:
    Type: AWS::Serverless::Function
    Properties: {{Description: {name}, Role: !GetAtt {role}Role.Arn, Environment: {{Variables: {{CHORUS_COMMAND: {name}}}}}}}
  {id}Integration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {{ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt {id}Function.Arn}}
  {id}Route:
    Type: AWS::ApiGatewayV2::Route
    Properties: {{ApiId: !Ref Api, RouteKey: "{key}", Target: !Sub "integrations/${{{id}Integration}}"}}
  {id}Permission:
    Type: AWS::Lambda::Permission
    Properties:
      {{FunctionName: !Ref {id}Function, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${{AWS::Partition}}:execute-api:${{AWS::Region}}:${{AWS::AccountId}}:${{Api}}/*"}}
"#
    )
}

fn resources() -> Value {
    let options = serde_saphyr::options! { reject_unsupported_tags: false };
    serde_saphyr::from_str_with_options::<Value>(&crate::read(PATH), options).unwrap()["Resources"].take()
}

#[test]
fn each_route_has_its_function() {
    crate::assert_current(PATH, &String::from_iter(Route::all().map(resources_of)));
}

#[test]
fn the_stack_stays_clear_of_the_resource_limit() {
    let resources = resources();
    // SAM adds a rule and a permission for a schedule, and a mapping for a queue or a stream.
    let added = |resource: &Value| 2 * resource["Properties"]["Events"].as_object().map_or(0, |events| events.len());
    let count: usize = resources.as_object().unwrap().values().map(|resource| 1 + added(resource)).sum();
    assert!((4 * Route::all().count()..=MOST_RESOURCES).contains(&count), "{count}");
}

#[test]
fn the_table_is_the_one_that_the_adapter_expects() {
    let table = &resources()["Table"]["Properties"];
    let key = |index| {
        let (partition, sort) = schema::key_attributes(index);
        json!([{"AttributeName": partition, "KeyType": "HASH"}, {"AttributeName": sort, "KeyType": "RANGE"}])
    };
    let index = |index: Index| {
        json!({
            "IndexName": index.name(), "KeySchema": key(Some(index)), "Projection": {"ProjectionType": "KEYS_ONLY"}
        })
    };
    assert_eq!(table["KeySchema"], key(None));
    assert_eq!(table["GlobalSecondaryIndexes"], json!(Index::ALL.map(index)));
    assert_eq!(table["TimeToLiveSpecification"]["AttributeName"], schema::EXPIRY);
}
