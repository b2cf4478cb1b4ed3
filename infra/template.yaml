AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Chorus, coordination for fleets of AI agents

Parameters:
  Architecture:
    Description: The architecture that the zip was built for.
    Type: String
    AllowedValues: [arm64, x86_64]
    Default: arm64
  MemoryMegabytes:
    Description: Memory for each function. Lambda gives CPU in proportion.
    Type: Number
    MinValue: 128
    MaxValue: 10240
    Default: 256
  LeaseMinutes:
    Description: How long a claim lasts without a heartbeat, unless it asks for another length.
    Type: Number
    MinValue: 1
    MaxValue: 1440
    Default: 15
  LogRetentionDays:
    Description: How long the functions' logs are kept.
    Type: Number
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365, 731]
    Default: 30
  RequestsPerSecond:
    Description: The steady rate past which the API answers 429, for each route.
    Type: Number
    MinValue: 1
    Default: 500
  RequestBurst:
    Description: How many requests a route takes at once before that rate applies.
    Type: Number
    MinValue: 1
    Default: 1000
  AllowPrivateWebhooks:
    Description: Whether webhooks may go to loopback, private and link-local addresses.
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
  AlarmEmail:
    Description: Where alarms go. Leave it empty to subscribe to the AlarmTopic output yourself.
    Type: String
    Default: ""
  RestoredTable:
    Description: The name of a table restored from a backup, to serve from in place of the stack's own.
    Type: String
    Default: ""
  RestoredStreamLabel:
    Description: The LatestStreamLabel of that table.
    Type: String
    Default: ""

Conditions:
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  UsesOwnTable: !Equals [!Ref RestoredTable, ""]

Outputs:
  Url:
    Description: The value for CHORUS_URL.
    Value: !GetAtt Api.ApiEndpoint
  ApiId:
    Value: !Ref Api
  Table:
    Description: The table to give to `chorus admin bootstrap`.
    Value: !If [UsesOwnTable, !Ref Table, !Ref RestoredTable]
  AlarmTopic:
    Value: !Ref AlarmTopic

Globals:
  Function:
    CodeUri: ../target/lambda/command/bootstrap.zip
    Handler: bootstrap
    Runtime: provided.al2023
    Architectures: [!Ref Architecture]
    MemorySize: !Ref MemoryMegabytes
    Timeout: 29
    LoggingConfig:
      LogGroup: !Ref Logs
      LogFormat: JSON
      SystemLogLevel: WARN
    Environment:
      Variables:
        CHORUS_TABLE: !If [UsesOwnTable, !Ref Table, !Ref RestoredTable]
        CHORUS_WEBHOOK_ALLOW_PRIVATE: !Ref AllowPrivateWebhooks
        TASK_CLAIM_TTL_MINUTES: !Ref LeaseMinutes

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
      StreamSpecification: {StreamViewType: KEYS_ONLY}
      TimeToLiveSpecification: {AttributeName: exp, Enabled: true}
      AttributeDefinitions:
        - {AttributeName: pk, AttributeType: S}
        - {AttributeName: sk, AttributeType: S}
        - {AttributeName: fp, AttributeType: S}
        - {AttributeName: fs, AttributeType: S}
        - {AttributeName: sp, AttributeType: S}
        - {AttributeName: ss, AttributeType: S}
        - {AttributeName: wp, AttributeType: S}
        - {AttributeName: ws, AttributeType: S}
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      GlobalSecondaryIndexes:
        - IndexName: feed
          KeySchema: [{AttributeName: fp, KeyType: HASH}, {AttributeName: fs, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: status
          KeySchema: [{AttributeName: sp, KeyType: HASH}, {AttributeName: ss, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}
        - IndexName: work
          KeySchema: [{AttributeName: wp, KeyType: HASH}, {AttributeName: ws, KeyType: RANGE}]
          Projection: {ProjectionType: KEYS_ONLY}

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  Api:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP
  Stage:
    Type: AWS::ApiGatewayV2::Stage
    Properties:
      ApiId: !Ref Api
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: !Ref RequestsPerSecond, ThrottlingBurstLimit: !Ref RequestBurst}

  LogPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
            Resource: !GetAtt Logs.Arn
  ReadPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["dynamodb:BatchGetItem", "dynamodb:GetItem", "dynamodb:Query"]
            Resource:
              - !Sub
                - "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}"
                - Name: !If [UsesOwnTable, !Ref Table, !Ref RestoredTable]
              - !Sub
                - "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}/index/*"
                - Name: !If [UsesOwnTable, !Ref Table, !Ref RestoredTable]
  WritePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["dynamodb:ConditionCheckItem", "dynamodb:DeleteItem", "dynamodb:PutItem"]
            Resource: !Sub
              - "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}"
              - Name: !If [UsesOwnTable, !Ref Table, !Ref RestoredTable]
  EnqueuePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        # AWS counts a batch as sqs:SendMessage; MiniStack gives it a name of its own.
        Statement: [{Effect: Allow, Action: "sqs:SendMessage*", Resource: !GetAtt WebhookQueue.Arn}]

  PublicRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LogPolicy]
  ReaderRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LogPolicy, !Ref ReadPolicy]
  WriterRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LogPolicy, !Ref ReadPolicy, !Ref WritePolicy]
  # Only export and import read the whole table.
  TransferRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LogPolicy, !Ref ReadPolicy, !Ref WritePolicy]
      Policies:
        - PolicyName: scan
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: "dynamodb:Scan"
                Resource: !Sub
                  - "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Name}"
                  - Name: !If [UsesOwnTable, !Ref Table, !Ref RestoredTable]
  ReaperRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LogPolicy, !Ref ReadPolicy, !Ref WritePolicy, !Ref EnqueuePolicy]
  RelayRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LogPolicy, !Ref ReadPolicy, !Ref WritePolicy, !Ref EnqueuePolicy]
      Policies:
        - PolicyName: source
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:DescribeStream", "dynamodb:GetRecords", "dynamodb:GetShardIterator"]
                Resource: !If
                  - UsesOwnTable
                  - !GetAtt Table.StreamArn
                  - !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${RestoredTable}/stream/${RestoredStreamLabel}"
              - {Effect: Allow, Action: "dynamodb:ListStreams", Resource: "*"}
              - {Effect: Allow, Action: "sqs:SendMessage", Resource: !GetAtt DeadLetterQueue.Arn}
  DispatcherRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      ManagedPolicyArns: [!Ref LogPolicy, !Ref ReadPolicy, !Ref WritePolicy, !Ref EnqueuePolicy]
      Policies:
        - PolicyName: source
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:DeleteMessage", "sqs:GetQueueAttributes", "sqs:ReceiveMessage"]
                Resource: !GetAtt WebhookQueue.Arn

  # Messages hold only ids, and the rows are the truth, so a dead letter here is a fault to look at, not a lost event.
  DeadLetterQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      MessageRetentionPeriod: 1209600
  WebhookQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      VisibilityTimeout: 360 # six times the dispatcher's timeout
      RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn, maxReceiveCount: 5}

  ReaperFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: reaper
      CodeUri: ../target/lambda/background/bootstrap.zip
      Role: !GetAtt ReaperRole.Arn
      Timeout: 120
      Environment: {Variables: {CHORUS_COMMAND: reaper, CHORUS_QUEUE_URL: !Ref WebhookQueue}}
      Events:
        Tick: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}
  RelayFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: relay
      CodeUri: ../target/lambda/background/bootstrap.zip
      Role: !GetAtt RelayRole.Arn
      Timeout: 120
      Environment: {Variables: {CHORUS_COMMAND: relay, CHORUS_QUEUE_URL: !Ref WebhookQueue}}
  RelaySource:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref RelayFunction
      EventSourceArn: !If
        - UsesOwnTable
        - !GetAtt Table.StreamArn
        - !Sub "arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${RestoredTable}/stream/${RestoredStreamLabel}"
      StartingPosition: TRIM_HORIZON
      BatchSize: 100
      BisectBatchOnFunctionError: true
      MaximumRecordAgeInSeconds: 900 # the reaper's sweep relays what is skipped
      DestinationConfig: {OnFailure: {Destination: !GetAtt DeadLetterQueue.Arn}}
      FilterCriteria:
        Filters:
          - Pattern: '{"eventName": ["INSERT"], "dynamodb": {"Keys": {"sk": {"S": [{"prefix": "event#"}, {"prefix": "signal#"}]}}}}'
  DispatcherFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: dispatcher
      CodeUri: ../target/lambda/background/bootstrap.zip
      Role: !GetAtt DispatcherRole.Arn
      Timeout: 60
      Environment: {Variables: {CHORUS_COMMAND: dispatcher, CHORUS_QUEUE_URL: !Ref WebhookQueue}}
  DispatcherSource:
    Type: AWS::Lambda::EventSourceMapping
    Properties:
      FunctionName: !Ref DispatcherFunction
      EventSourceArn: !GetAtt WebhookQueue.Arn
      BatchSize: 10
      FunctionResponseTypes: [ReportBatchItemFailures]
      ScalingConfig: {MaximumConcurrency: 100} # so that hanging receivers can't take the API's concurrency

  ClaimsMetric:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.claims > 0 }'
      MetricTransformations: [{MetricNamespace: !Sub "Chorus/${AWS::StackName}", MetricName: Claims, MetricValue: "$.claims", Unit: Count}]
  EndingsMetric:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.endings > 0 }'
      MetricTransformations: [{MetricNamespace: !Sub "Chorus/${AWS::StackName}", MetricName: Endings, MetricValue: "$.endings", Unit: Count}]
  ReclaimsMetric:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.reclaims > 0 }'
      MetricTransformations: [{MetricNamespace: !Sub "Chorus/${AWS::StackName}", MetricName: Reclaims, MetricValue: "$.reclaims", Unit: Count}]
  ConflictsMetric:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.conflicts > 0 }'
      MetricTransformations: [{MetricNamespace: !Sub "Chorus/${AWS::StackName}", MetricName: Conflicts, MetricValue: "$.conflicts", Unit: Count}]
  WebhookFailuresMetric:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.webhook_failures > 0 }'
      MetricTransformations: [{MetricNamespace: !Sub "Chorus/${AWS::StackName}", MetricName: WebhookFailures, MetricValue: "$.webhook_failures", Unit: Count}]
  WebhookDeadLettersMetric:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.dead_letters > 0 }'
      MetricTransformations: [{MetricNamespace: !Sub "Chorus/${AWS::StackName}", MetricName: WebhookDeadLetters, MetricValue: "$.dead_letters", Unit: Count}]
  ReaperPassesMetric:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.reaper_passes > 0 }'
      MetricTransformations: [{MetricNamespace: !Sub "Chorus/${AWS::StackName}", MetricName: ReaperPasses, MetricValue: "$.reaper_passes", Unit: Count}]
  WebhookLagMetric:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.webhook_lag_ms >= 0 }'
      MetricTransformations: [{MetricNamespace: !Sub "Chorus/${AWS::StackName}", MetricName: WebhookLag, MetricValue: "$.webhook_lag_ms", Unit: Milliseconds}]
  ErrorsMetric:
    Type: AWS::Logs::MetricFilter
    Properties:
      LogGroupName: !Ref Logs
      FilterPattern: '{ $.level = "ERROR" }'
      MetricTransformations: [{MetricNamespace: !Sub "Chorus/${AWS::StackName}", MetricName: Errors, MetricValue: "1", Unit: Count}]

  AlarmTopic:
    Type: AWS::SNS::Topic
  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties: {TopicArn: !Ref AlarmTopic, Protocol: email, Endpoint: !Ref AlarmEmail}
  ErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A function logged an error. Search the log group for level ERROR.
      Namespace: !Sub "Chorus/${AWS::StackName}"
      MetricName: Errors
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
  ApiErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Over 1% of requests failed. Look for errors in the log, and for Lambda throttles.
      Namespace: AWS/ApiGateway
      MetricName: 5xx
      Dimensions: [{Name: ApiId, Value: !Ref Api}]
      Statistic: Average
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0.01
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
  WebhookDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A webhook was given up. Mend the receiver, then run chorus webhooks replay.
      Namespace: !Sub "Chorus/${AWS::StackName}"
      MetricName: WebhookDeadLetters
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
  QueueDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The relay or the dispatcher kept failing. Read its log, then purge the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
  StreamAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The relay is over a minute behind the table, so webhooks are late.
      Namespace: AWS/Lambda
      MetricName: IteratorAge
      Dimensions: [{Name: FunctionName, Value: !Ref RelayFunction}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 60000
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
  ReaperStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: The reaper has not finished a pass for ten minutes.
      Namespace: !Sub "Chorus/${AWS::StackName}"
      MetricName: ReaperPasses
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]
  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Runs", "region": "${AWS::Region}", "stat": "Sum", "period": 60,
            "metrics": [["Chorus/${AWS::StackName}", "Claims"], ["Chorus/${AWS::StackName}", "Endings"], ["Chorus/${AWS::StackName}", "Reclaims"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Requests", "region": "${AWS::Region}", "stat": "Sum", "period": 60,
            "metrics": [["AWS/ApiGateway", "Count", "ApiId", "${Api}"], ["AWS/ApiGateway", "4xx", "ApiId", "${Api}"], ["AWS/ApiGateway", "5xx", "ApiId", "${Api}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Latency, p50", "region": "${AWS::Region}", "stat": "p50", "period": 60,
            "metrics": [["AWS/ApiGateway", "Latency", "ApiId", "${Api}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Health", "region": "${AWS::Region}", "stat": "Sum", "period": 60,
            "metrics": [["Chorus/${AWS::StackName}", "Conflicts"], ["Chorus/${AWS::StackName}", "Errors"], ["Chorus/${AWS::StackName}", "ReaperPasses"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Webhook failures", "region": "${AWS::Region}", "stat": "Sum", "period": 60,
            "metrics": [["Chorus/${AWS::StackName}", "WebhookFailures"], ["Chorus/${AWS::StackName}", "WebhookDeadLetters"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Webhook lag and stream age, ms", "region": "${AWS::Region}", "stat": "Maximum", "period": 60,
            "metrics": [["Chorus/${AWS::StackName}", "WebhookLag"], ["AWS/Lambda", "IteratorAge", "FunctionName", "${RelayFunction}"]]}}
        ]}

  # Generated from the catalog: `UPDATE=1 cargo test --test generated` rewrites the rest.

  TasksCreateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.create, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.create}}}
  TasksCreateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksCreateFunction.Arn}
  TasksCreateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks", Target: !Sub "integrations/${TasksCreateIntegration}"}
  TasksCreatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksCreateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksGetFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.get, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.get}}}
  TasksGetIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksGetFunction.Arn}
  TasksGetRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /tasks/{task_id}", Target: !Sub "integrations/${TasksGetIntegration}"}
  TasksGetPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksGetFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.list}}}
  TasksListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksListFunction.Arn}
  TasksListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /tasks", Target: !Sub "integrations/${TasksListIntegration}"}
  TasksListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksUpdateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.update, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.update}}}
  TasksUpdateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksUpdateFunction.Arn}
  TasksUpdateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "PATCH /tasks/{task_id}", Target: !Sub "integrations/${TasksUpdateIntegration}"}
  TasksUpdatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksUpdateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksClaimFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.claim, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.claim}}}
  TasksClaimIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksClaimFunction.Arn}
  TasksClaimRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/{task_id}/claim", Target: !Sub "integrations/${TasksClaimIntegration}"}
  TasksClaimPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksClaimFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksClaimNextFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.claim_next, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.claim_next}}}
  TasksClaimNextIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksClaimNextFunction.Arn}
  TasksClaimNextRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/claim-next", Target: !Sub "integrations/${TasksClaimNextIntegration}"}
  TasksClaimNextPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksClaimNextFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksHeartbeatFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.heartbeat, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.heartbeat}}}
  TasksHeartbeatIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksHeartbeatFunction.Arn}
  TasksHeartbeatRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/{task_id}/heartbeat", Target: !Sub "integrations/${TasksHeartbeatIntegration}"}
  TasksHeartbeatPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksHeartbeatFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksReleaseFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.release, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.release}}}
  TasksReleaseIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksReleaseFunction.Arn}
  TasksReleaseRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/{task_id}/release", Target: !Sub "integrations/${TasksReleaseIntegration}"}
  TasksReleasePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksReleaseFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksCancelFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.cancel, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.cancel}}}
  TasksCancelIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksCancelFunction.Arn}
  TasksCancelRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/{task_id}/cancel", Target: !Sub "integrations/${TasksCancelIntegration}"}
  TasksCancelPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksCancelFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksRetryFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.retry, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.retry}}}
  TasksRetryIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksRetryFunction.Arn}
  TasksRetryRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/{task_id}/retry", Target: !Sub "integrations/${TasksRetryIntegration}"}
  TasksRetryPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksRetryFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksReopenFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.reopen, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.reopen}}}
  TasksReopenIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksReopenFunction.Arn}
  TasksReopenRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/{task_id}/reopen", Target: !Sub "integrations/${TasksReopenIntegration}"}
  TasksReopenPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksReopenFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksArchiveFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.archive, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.archive}}}
  TasksArchiveIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksArchiveFunction.Arn}
  TasksArchiveRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/{task_id}/archive", Target: !Sub "integrations/${TasksArchiveIntegration}"}
  TasksArchivePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksArchiveFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksDeleteFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.delete, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.delete}}}
  TasksDeleteIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksDeleteFunction.Arn}
  TasksDeleteRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "DELETE /tasks/{task_id}", Target: !Sub "integrations/${TasksDeleteIntegration}"}
  TasksDeletePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksDeleteFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksPruneFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.prune, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.prune}}}
  TasksPruneIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksPruneFunction.Arn}
  TasksPruneRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/prune", Target: !Sub "integrations/${TasksPruneIntegration}"}
  TasksPrunePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksPruneFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksCommentFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.comment, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.comment}}}
  TasksCommentIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksCommentFunction.Arn}
  TasksCommentRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/{task_id}/comments", Target: !Sub "integrations/${TasksCommentIntegration}"}
  TasksCommentPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksCommentFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksCommentsListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.comments.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.comments.list}}}
  TasksCommentsListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksCommentsListFunction.Arn}
  TasksCommentsListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /tasks/{task_id}/comments", Target: !Sub "integrations/${TasksCommentsListIntegration}"}
  TasksCommentsListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksCommentsListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksCommentsDeleteFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.comments.delete, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.comments.delete}}}
  TasksCommentsDeleteIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksCommentsDeleteFunction.Arn}
  TasksCommentsDeleteRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "DELETE /comments/{comment_id}", Target: !Sub "integrations/${TasksCommentsDeleteIntegration}"}
  TasksCommentsDeletePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksCommentsDeleteFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksContextFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.context, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.context}}}
  TasksContextIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksContextFunction.Arn}
  TasksContextRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /tasks/{task_id}/context", Target: !Sub "integrations/${TasksContextIntegration}"}
  TasksContextPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksContextFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksExplainFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.explain, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.explain}}}
  TasksExplainIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksExplainFunction.Arn}
  TasksExplainRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /tasks/{task_id}/explain", Target: !Sub "integrations/${TasksExplainIntegration}"}
  TasksExplainPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksExplainFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  EventsListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: events.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: events.list}}}
  EventsListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt EventsListFunction.Arn}
  EventsListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /events", Target: !Sub "integrations/${EventsListIntegration}"}
  EventsListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref EventsListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RunsProgressFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: runs.progress, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: runs.progress}}}
  RunsProgressIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RunsProgressFunction.Arn}
  RunsProgressRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /runs/{run_id}/progress", Target: !Sub "integrations/${RunsProgressIntegration}"}
  RunsProgressPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RunsProgressFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RunsHeartbeatFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: runs.heartbeat, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: runs.heartbeat}}}
  RunsHeartbeatIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RunsHeartbeatFunction.Arn}
  RunsHeartbeatRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /runs/{run_id}/heartbeat", Target: !Sub "integrations/${RunsHeartbeatIntegration}"}
  RunsHeartbeatPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RunsHeartbeatFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RunsSubmitFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: runs.submit, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: runs.submit}}}
  RunsSubmitIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RunsSubmitFunction.Arn}
  RunsSubmitRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /runs/{run_id}/submit", Target: !Sub "integrations/${RunsSubmitIntegration}"}
  RunsSubmitPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RunsSubmitFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RunsTerminateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: runs.terminate, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: runs.terminate}}}
  RunsTerminateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RunsTerminateFunction.Arn}
  RunsTerminateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /runs/{run_id}/terminate", Target: !Sub "integrations/${RunsTerminateIntegration}"}
  RunsTerminatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RunsTerminateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RunsCreateKeyFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: runs.create_key, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: runs.create_key}}}
  RunsCreateKeyIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RunsCreateKeyFunction.Arn}
  RunsCreateKeyRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /runs/{run_id}/keys", Target: !Sub "integrations/${RunsCreateKeyIntegration}"}
  RunsCreateKeyPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RunsCreateKeyFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RunsGetFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: runs.get, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: runs.get}}}
  RunsGetIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RunsGetFunction.Arn}
  RunsGetRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /runs/{run_id}", Target: !Sub "integrations/${RunsGetIntegration}"}
  RunsGetPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RunsGetFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RunsListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: runs.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: runs.list}}}
  RunsListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RunsListFunction.Arn}
  RunsListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /tasks/{task_id}/runs", Target: !Sub "integrations/${RunsListIntegration}"}
  RunsListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RunsListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RunsAmendFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: runs.amend, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: runs.amend}}}
  RunsAmendIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RunsAmendFunction.Arn}
  RunsAmendRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "PATCH /runs/{run_id}", Target: !Sub "integrations/${RunsAmendIntegration}"}
  RunsAmendPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RunsAmendFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RunsLogsAppendFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: runs.logs.append, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: runs.logs.append}}}
  RunsLogsAppendIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RunsLogsAppendFunction.Arn}
  RunsLogsAppendRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /runs/{run_id}/logs", Target: !Sub "integrations/${RunsLogsAppendIntegration}"}
  RunsLogsAppendPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RunsLogsAppendFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RunsLogsListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: runs.logs.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: runs.logs.list}}}
  RunsLogsListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RunsLogsListFunction.Arn}
  RunsLogsListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /runs/{run_id}/logs", Target: !Sub "integrations/${RunsLogsListIntegration}"}
  RunsLogsListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RunsLogsListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RunnersReportFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: runners.report, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: runners.report}}}
  RunnersReportIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RunnersReportFunction.Arn}
  RunnersReportRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /runners", Target: !Sub "integrations/${RunnersReportIntegration}"}
  RunnersReportPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RunnersReportFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  UsageGetFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: usage.get, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: usage.get}}}
  UsageGetIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt UsageGetFunction.Arn}
  UsageGetRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /usage", Target: !Sub "integrations/${UsageGetIntegration}"}
  UsageGetPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref UsageGetFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  DeliveriesCreateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: deliveries.create, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: deliveries.create}}}
  DeliveriesCreateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt DeliveriesCreateFunction.Arn}
  DeliveriesCreateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /runs/{run_id}/deliveries", Target: !Sub "integrations/${DeliveriesCreateIntegration}"}
  DeliveriesCreatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref DeliveriesCreateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  DeliveriesGetFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: deliveries.get, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: deliveries.get}}}
  DeliveriesGetIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt DeliveriesGetFunction.Arn}
  DeliveriesGetRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /deliveries/{delivery_id}", Target: !Sub "integrations/${DeliveriesGetIntegration}"}
  DeliveriesGetPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref DeliveriesGetFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  DeliveriesListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: deliveries.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: deliveries.list}}}
  DeliveriesListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt DeliveriesListFunction.Arn}
  DeliveriesListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /runs/{run_id}/deliveries", Target: !Sub "integrations/${DeliveriesListIntegration}"}
  DeliveriesListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref DeliveriesListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  DeliveriesUpdateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: deliveries.update, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: deliveries.update}}}
  DeliveriesUpdateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt DeliveriesUpdateFunction.Arn}
  DeliveriesUpdateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "PATCH /deliveries/{delivery_id}", Target: !Sub "integrations/${DeliveriesUpdateIntegration}"}
  DeliveriesUpdatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref DeliveriesUpdateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  DeliveriesReviewFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: deliveries.review, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: deliveries.review}}}
  DeliveriesReviewIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt DeliveriesReviewFunction.Arn}
  DeliveriesReviewRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /deliveries/{delivery_id}/review", Target: !Sub "integrations/${DeliveriesReviewIntegration}"}
  DeliveriesReviewPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref DeliveriesReviewFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  DeliveriesDiffFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: deliveries.diff, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: deliveries.diff}}}
  DeliveriesDiffIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt DeliveriesDiffFunction.Arn}
  DeliveriesDiffRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /deliveries/{delivery_id}/diff", Target: !Sub "integrations/${DeliveriesDiffIntegration}"}
  DeliveriesDiffPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref DeliveriesDiffFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  DeliveriesSendBackFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: deliveries.send_back, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: deliveries.send_back}}}
  DeliveriesSendBackIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt DeliveriesSendBackFunction.Arn}
  DeliveriesSendBackRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /deliveries/{delivery_id}/send-back", Target: !Sub "integrations/${DeliveriesSendBackIntegration}"}
  DeliveriesSendBackPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref DeliveriesSendBackFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  LandingListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: landing.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: landing.list}}}
  LandingListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt LandingListFunction.Arn}
  LandingListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /landing", Target: !Sub "integrations/${LandingListIntegration}"}
  LandingListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref LandingListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  LandingReportFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: landing.report, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: landing.report}}}
  LandingReportIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt LandingReportFunction.Arn}
  LandingReportRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /landers", Target: !Sub "integrations/${LandingReportIntegration}"}
  LandingReportPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref LandingReportFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  CheckoutsCreateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: checkouts.create, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: checkouts.create}}}
  CheckoutsCreateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt CheckoutsCreateFunction.Arn}
  CheckoutsCreateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /runs/{run_id}/checkouts", Target: !Sub "integrations/${CheckoutsCreateIntegration}"}
  CheckoutsCreatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref CheckoutsCreateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  CheckoutsGetFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: checkouts.get, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: checkouts.get}}}
  CheckoutsGetIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt CheckoutsGetFunction.Arn}
  CheckoutsGetRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /checkouts/{checkout_id}", Target: !Sub "integrations/${CheckoutsGetIntegration}"}
  CheckoutsGetPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref CheckoutsGetFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  CheckoutsListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: checkouts.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: checkouts.list}}}
  CheckoutsListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt CheckoutsListFunction.Arn}
  CheckoutsListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /checkouts", Target: !Sub "integrations/${CheckoutsListIntegration}"}
  CheckoutsListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref CheckoutsListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  CheckoutsUpdateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: checkouts.update, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: checkouts.update}}}
  CheckoutsUpdateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt CheckoutsUpdateFunction.Arn}
  CheckoutsUpdateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "PATCH /checkouts/{checkout_id}", Target: !Sub "integrations/${CheckoutsUpdateIntegration}"}
  CheckoutsUpdatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref CheckoutsUpdateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksDependenciesAddFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.dependencies.add, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.dependencies.add}}}
  TasksDependenciesAddIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksDependenciesAddFunction.Arn}
  TasksDependenciesAddRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/{task_id}/dependencies", Target: !Sub "integrations/${TasksDependenciesAddIntegration}"}
  TasksDependenciesAddPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksDependenciesAddFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksDependenciesUpdateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.dependencies.update, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.dependencies.update}}}
  TasksDependenciesUpdateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksDependenciesUpdateFunction.Arn}
  TasksDependenciesUpdateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "PATCH /tasks/{task_id}/dependencies/{dependency_id}", Target: !Sub "integrations/${TasksDependenciesUpdateIntegration}"}
  TasksDependenciesUpdatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksDependenciesUpdateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksDependenciesRemoveFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.dependencies.remove, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.dependencies.remove}}}
  TasksDependenciesRemoveIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksDependenciesRemoveFunction.Arn}
  TasksDependenciesRemoveRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "DELETE /tasks/{task_id}/dependencies/{dependency_id}", Target: !Sub "integrations/${TasksDependenciesRemoveIntegration}"}
  TasksDependenciesRemovePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksDependenciesRemoveFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksGraphGetFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.graph.get, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.graph.get}}}
  TasksGraphGetIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksGraphGetFunction.Arn}
  TasksGraphGetRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /tasks/{task_id}/graph", Target: !Sub "integrations/${TasksGraphGetIntegration}"}
  TasksGraphGetPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksGraphGetFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RingsGraphFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: rings.graph, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: rings.graph}}}
  RingsGraphIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RingsGraphFunction.Arn}
  RingsGraphRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /rings/{name}/graph", Target: !Sub "integrations/${RingsGraphIntegration}"}
  RingsGraphPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RingsGraphFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  PlansApplyFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: plans.apply, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: plans.apply}}}
  PlansApplyIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt PlansApplyFunction.Arn}
  PlansApplyRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /plans", Target: !Sub "integrations/${PlansApplyIntegration}"}
  PlansApplyPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref PlansApplyFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  TasksAskFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: tasks.ask, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: tasks.ask}}}
  TasksAskIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt TasksAskFunction.Arn}
  TasksAskRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /tasks/{task_id}/ask", Target: !Sub "integrations/${TasksAskIntegration}"}
  TasksAskPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref TasksAskFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  SignalsEmitFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: signals.emit, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: signals.emit}}}
  SignalsEmitIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt SignalsEmitFunction.Arn}
  SignalsEmitRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /emit", Target: !Sub "integrations/${SignalsEmitIntegration}"}
  SignalsEmitPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref SignalsEmitFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  SignalsBatchEmitFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: signals.batch_emit, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: signals.batch_emit}}}
  SignalsBatchEmitIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt SignalsBatchEmitFunction.Arn}
  SignalsBatchEmitRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /signals/batch", Target: !Sub "integrations/${SignalsBatchEmitIntegration}"}
  SignalsBatchEmitPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref SignalsBatchEmitFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  SignalsGetFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: signals.get, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: signals.get}}}
  SignalsGetIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt SignalsGetFunction.Arn}
  SignalsGetRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /signals/{signal_id}", Target: !Sub "integrations/${SignalsGetIntegration}"}
  SignalsGetPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref SignalsGetFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  SignalsListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: signals.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: signals.list}}}
  SignalsListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt SignalsListFunction.Arn}
  SignalsListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /signals/list", Target: !Sub "integrations/${SignalsListIntegration}"}
  SignalsListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref SignalsListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  SignalsThreadFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: signals.thread, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: signals.thread}}}
  SignalsThreadIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt SignalsThreadFunction.Arn}
  SignalsThreadRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /thread/{signal_id}", Target: !Sub "integrations/${SignalsThreadIntegration}"}
  SignalsThreadPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref SignalsThreadFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  SignalsPollFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: signals.poll, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: signals.poll}}}
  SignalsPollIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt SignalsPollFunction.Arn}
  SignalsPollRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /signals/poll", Target: !Sub "integrations/${SignalsPollIntegration}"}
  SignalsPollPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref SignalsPollFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  SignalsAckFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: signals.ack, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: signals.ack}}}
  SignalsAckIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt SignalsAckFunction.Arn}
  SignalsAckRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /ack", Target: !Sub "integrations/${SignalsAckIntegration}"}
  SignalsAckPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref SignalsAckFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  SignalsDeleteFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: signals.delete, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: signals.delete}}}
  SignalsDeleteIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt SignalsDeleteFunction.Arn}
  SignalsDeleteRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "DELETE /signals/{signal_id}", Target: !Sub "integrations/${SignalsDeleteIntegration}"}
  SignalsDeletePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref SignalsDeleteFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  SignalsClaimFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: signals.claim, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: signals.claim}}}
  SignalsClaimIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt SignalsClaimFunction.Arn}
  SignalsClaimRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /claim", Target: !Sub "integrations/${SignalsClaimIntegration}"}
  SignalsClaimPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref SignalsClaimFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  SignalsExtendClaimFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: signals.extend_claim, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: signals.extend_claim}}}
  SignalsExtendClaimIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt SignalsExtendClaimFunction.Arn}
  SignalsExtendClaimRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /claim/extend", Target: !Sub "integrations/${SignalsExtendClaimIntegration}"}
  SignalsExtendClaimPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref SignalsExtendClaimFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  SignalsCancelFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: signals.cancel, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: signals.cancel}}}
  SignalsCancelIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt SignalsCancelFunction.Arn}
  SignalsCancelRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /claim/cancel", Target: !Sub "integrations/${SignalsCancelIntegration}"}
  SignalsCancelPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref SignalsCancelFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  WorkflowCreateHandoffFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: workflow.create_handoff, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: workflow.create_handoff}}}
  WorkflowCreateHandoffIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt WorkflowCreateHandoffFunction.Arn}
  WorkflowCreateHandoffRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /handoffs", Target: !Sub "integrations/${WorkflowCreateHandoffIntegration}"}
  WorkflowCreateHandoffPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref WorkflowCreateHandoffFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  ApprovalsDecideFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: approvals.decide, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: approvals.decide}}}
  ApprovalsDecideIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt ApprovalsDecideFunction.Arn}
  ApprovalsDecideRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /approvals/{signal_id}", Target: !Sub "integrations/${ApprovalsDecideIntegration}"}
  ApprovalsDecidePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref ApprovalsDecideFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  InboxListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: inbox.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: inbox.list}}}
  InboxListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt InboxListFunction.Arn}
  InboxListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /inbox", Target: !Sub "integrations/${InboxListIntegration}"}
  InboxListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref InboxListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  InboxAcknowledgeFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: inbox.acknowledge, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: inbox.acknowledge}}}
  InboxAcknowledgeIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt InboxAcknowledgeFunction.Arn}
  InboxAcknowledgeRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /inbox/acknowledge", Target: !Sub "integrations/${InboxAcknowledgeIntegration}"}
  InboxAcknowledgePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref InboxAcknowledgeFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  InboxResolveFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: inbox.resolve, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: inbox.resolve}}}
  InboxResolveIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt InboxResolveFunction.Arn}
  InboxResolveRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /inbox/resolve", Target: !Sub "integrations/${InboxResolveIntegration}"}
  InboxResolvePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref InboxResolveFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  InboxSnoozeFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: inbox.snooze, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: inbox.snooze}}}
  InboxSnoozeIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt InboxSnoozeFunction.Arn}
  InboxSnoozeRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /inbox/snooze", Target: !Sub "integrations/${InboxSnoozeIntegration}"}
  InboxSnoozePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref InboxSnoozeFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  InboxUnsnoozeFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: inbox.unsnooze, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: inbox.unsnooze}}}
  InboxUnsnoozeIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt InboxUnsnoozeFunction.Arn}
  InboxUnsnoozeRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /inbox/unsnooze", Target: !Sub "integrations/${InboxUnsnoozeIntegration}"}
  InboxUnsnoozePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref InboxUnsnoozeFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  WebhooksCreateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: webhooks.create, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: webhooks.create}}}
  WebhooksCreateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt WebhooksCreateFunction.Arn}
  WebhooksCreateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /webhooks", Target: !Sub "integrations/${WebhooksCreateIntegration}"}
  WebhooksCreatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref WebhooksCreateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  WebhooksListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: webhooks.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: webhooks.list}}}
  WebhooksListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt WebhooksListFunction.Arn}
  WebhooksListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /webhooks", Target: !Sub "integrations/${WebhooksListIntegration}"}
  WebhooksListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref WebhooksListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  WebhooksUpdateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: webhooks.update, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: webhooks.update}}}
  WebhooksUpdateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt WebhooksUpdateFunction.Arn}
  WebhooksUpdateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "PATCH /webhooks/{webhook_id}", Target: !Sub "integrations/${WebhooksUpdateIntegration}"}
  WebhooksUpdatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref WebhooksUpdateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  WebhooksDeleteFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: webhooks.delete, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: webhooks.delete}}}
  WebhooksDeleteIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt WebhooksDeleteFunction.Arn}
  WebhooksDeleteRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "DELETE /webhooks/{webhook_id}", Target: !Sub "integrations/${WebhooksDeleteIntegration}"}
  WebhooksDeletePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref WebhooksDeleteFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  WebhooksRotateSecretFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: webhooks.rotate_secret, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: webhooks.rotate_secret}}}
  WebhooksRotateSecretIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt WebhooksRotateSecretFunction.Arn}
  WebhooksRotateSecretRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /webhooks/{webhook_id}/rotate-secret", Target: !Sub "integrations/${WebhooksRotateSecretIntegration}"}
  WebhooksRotateSecretPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref WebhooksRotateSecretFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  WebhooksDeliveriesListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: webhooks.deliveries.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: webhooks.deliveries.list}}}
  WebhooksDeliveriesListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt WebhooksDeliveriesListFunction.Arn}
  WebhooksDeliveriesListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /webhooks/{webhook_id}/deliveries", Target: !Sub "integrations/${WebhooksDeliveriesListIntegration}"}
  WebhooksDeliveriesListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref WebhooksDeliveriesListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  WebhooksReplayFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: webhooks.replay, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: webhooks.replay}}}
  WebhooksReplayIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt WebhooksReplayFunction.Arn}
  WebhooksReplayRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /webhooks/{webhook_id}/replay", Target: !Sub "integrations/${WebhooksReplayIntegration}"}
  WebhooksReplayPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref WebhooksReplayFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  IdentityWhoamiFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: identity.whoami, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: identity.whoami}}}
  IdentityWhoamiIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt IdentityWhoamiFunction.Arn}
  IdentityWhoamiRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /whoami", Target: !Sub "integrations/${IdentityWhoamiIntegration}"}
  IdentityWhoamiPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref IdentityWhoamiFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  IdentitiesCreateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: identities.create, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: identities.create}}}
  IdentitiesCreateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt IdentitiesCreateFunction.Arn}
  IdentitiesCreateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /identities", Target: !Sub "integrations/${IdentitiesCreateIntegration}"}
  IdentitiesCreatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref IdentitiesCreateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  IdentitiesListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: identities.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: identities.list}}}
  IdentitiesListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt IdentitiesListFunction.Arn}
  IdentitiesListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /identities", Target: !Sub "integrations/${IdentitiesListIntegration}"}
  IdentitiesListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref IdentitiesListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  IdentitiesUpdateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: identities.update, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: identities.update}}}
  IdentitiesUpdateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt IdentitiesUpdateFunction.Arn}
  IdentitiesUpdateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "PATCH /identities/{name}", Target: !Sub "integrations/${IdentitiesUpdateIntegration}"}
  IdentitiesUpdatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref IdentitiesUpdateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  KeysCreateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: keys.create, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: keys.create}}}
  KeysCreateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt KeysCreateFunction.Arn}
  KeysCreateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /keys", Target: !Sub "integrations/${KeysCreateIntegration}"}
  KeysCreatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref KeysCreateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  KeysListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: keys.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: keys.list}}}
  KeysListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt KeysListFunction.Arn}
  KeysListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /keys", Target: !Sub "integrations/${KeysListIntegration}"}
  KeysListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref KeysListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  KeysRevokeFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: keys.revoke, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: keys.revoke}}}
  KeysRevokeIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt KeysRevokeFunction.Arn}
  KeysRevokeRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /keys/{key_id}/revoke", Target: !Sub "integrations/${KeysRevokeIntegration}"}
  KeysRevokePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref KeysRevokeFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  KeysCreateLoginFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: keys.create_login, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: keys.create_login}}}
  KeysCreateLoginIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt KeysCreateLoginFunction.Arn}
  KeysCreateLoginRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /logins", Target: !Sub "integrations/${KeysCreateLoginIntegration}"}
  KeysCreateLoginPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref KeysCreateLoginFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RingsCreateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: rings.create, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: rings.create}}}
  RingsCreateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RingsCreateFunction.Arn}
  RingsCreateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /rings", Target: !Sub "integrations/${RingsCreateIntegration}"}
  RingsCreatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RingsCreateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RingsListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: rings.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: rings.list}}}
  RingsListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RingsListFunction.Arn}
  RingsListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /rings", Target: !Sub "integrations/${RingsListIntegration}"}
  RingsListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RingsListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RingsUpdateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: rings.update, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: rings.update}}}
  RingsUpdateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RingsUpdateFunction.Arn}
  RingsUpdateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "PATCH /rings/{name}", Target: !Sub "integrations/${RingsUpdateIntegration}"}
  RingsUpdatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RingsUpdateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RingsStatusFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: rings.status, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: rings.status}}}
  RingsStatusIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RingsStatusFunction.Arn}
  RingsStatusRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /rings/{name}/status", Target: !Sub "integrations/${RingsStatusIntegration}"}
  RingsStatusPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RingsStatusFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RingsActivityFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: rings.activity, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: rings.activity}}}
  RingsActivityIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RingsActivityFunction.Arn}
  RingsActivityRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /rings/{name}/activity", Target: !Sub "integrations/${RingsActivityIntegration}"}
  RingsActivityPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RingsActivityFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RolesCreateFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: roles.create, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: roles.create}}}
  RolesCreateIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RolesCreateFunction.Arn}
  RolesCreateRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /roles", Target: !Sub "integrations/${RolesCreateIntegration}"}
  RolesCreatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RolesCreateFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RolesListFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: roles.list, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: roles.list}}}
  RolesListIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RolesListFunction.Arn}
  RolesListRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /roles", Target: !Sub "integrations/${RolesListIntegration}"}
  RolesListPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RolesListFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  IntegrationsGithubConfigureFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: integrations.github.configure, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: integrations.github.configure}}}
  IntegrationsGithubConfigureIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt IntegrationsGithubConfigureFunction.Arn}
  IntegrationsGithubConfigureRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /integrations/github/settings", Target: !Sub "integrations/${IntegrationsGithubConfigureIntegration}"}
  IntegrationsGithubConfigurePermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref IntegrationsGithubConfigureFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  AdminExportFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: admin.export, Role: !GetAtt TransferRole.Arn, Environment: {Variables: {CHORUS_COMMAND: admin.export}}}
  AdminExportIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt AdminExportFunction.Arn}
  AdminExportRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /admin/export", Target: !Sub "integrations/${AdminExportIntegration}"}
  AdminExportPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref AdminExportFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  AdminImportFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: admin.import, Role: !GetAtt TransferRole.Arn, Environment: {Variables: {CHORUS_COMMAND: admin.import}}}
  AdminImportIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt AdminImportFunction.Arn}
  AdminImportRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /admin/import", Target: !Sub "integrations/${AdminImportIntegration}"}
  AdminImportPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref AdminImportFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  AdminImportLegacyFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: admin.import_legacy, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: admin.import_legacy}}}
  AdminImportLegacyIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt AdminImportLegacyFunction.Arn}
  AdminImportLegacyRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /admin/import-legacy", Target: !Sub "integrations/${AdminImportLegacyIntegration}"}
  AdminImportLegacyPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref AdminImportLegacyFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  RpcFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: rpc, Role: !GetAtt TransferRole.Arn, Environment: {Variables: {CHORUS_COMMAND: rpc}}}
  RpcIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt RpcFunction.Arn}
  RpcRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /rpc", Target: !Sub "integrations/${RpcIntegration}"}
  RpcPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref RpcFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  StreamFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: stream, Role: !GetAtt ReaderRole.Arn, Environment: {Variables: {CHORUS_COMMAND: stream}}}
  StreamIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt StreamFunction.Arn}
  StreamRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "GET /signals/stream", Target: !Sub "integrations/${StreamIntegration}"}
  StreamPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref StreamFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  McpFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: mcp, Role: !GetAtt TransferRole.Arn, Environment: {Variables: {CHORUS_COMMAND: mcp}}}
  McpIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt McpFunction.Arn}
  McpRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /mcp", Target: !Sub "integrations/${McpIntegration}"}
  McpPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref McpFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  GithubFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: github, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: github}}}
  GithubIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt GithubFunction.Arn}
  GithubRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "POST /integrations/github", Target: !Sub "integrations/${GithubIntegration}"}
  GithubPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref GithubFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  BoardFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: board, Role: !GetAtt WriterRole.Arn, Environment: {Variables: {CHORUS_COMMAND: board}}}
  BoardIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt BoardFunction.Arn}
  BoardRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "ANY /board", Target: !Sub "integrations/${BoardIntegration}"}
  BoardPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref BoardFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}

  PublicFunction:
    Type: AWS::Serverless::Function
    Properties: {Description: public, Role: !GetAtt PublicRole.Arn, Environment: {Variables: {CHORUS_COMMAND: public}}}
  PublicIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties: {ApiId: !Ref Api, IntegrationType: AWS_PROXY, PayloadFormatVersion: "2.0", IntegrationUri: !GetAtt PublicFunction.Arn}
  PublicRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties: {ApiId: !Ref Api, RouteKey: "$default", Target: !Sub "integrations/${PublicIntegration}"}
  PublicPermission:
    Type: AWS::Lambda::Permission
    Properties:
      {FunctionName: !Ref PublicFunction, Action: "lambda:InvokeFunction", Principal: apigateway.amazonaws.com,
       SourceArn: !Sub "arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*"}
