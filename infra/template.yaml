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

Outputs:
  Url:
    Description: The value for CHORUS_URL.
    Value: !GetAtt Api.ApiEndpoint
  ApiId:
    Value: !Ref Api
  Table:
    Description: The table to give to `chorus admin bootstrap`.
    Value: !Ref Table

Globals:
  Function:
    CodeUri: ../target/lambda/chorus-functions/bootstrap.zip
    Handler: bootstrap
    Runtime: provided.al2023
    Architectures: [!Ref Architecture]
    MemorySize: !Ref MemoryMegabytes
    Timeout: 29
    LoggingConfig:
      LogGroup: !Ref Logs
    Environment:
      Variables:
        CHORUS_TABLE: !Ref Table
        TASK_CLAIM_TTL_MINUTES: !Ref LeaseMinutes

Resources:
  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}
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
            Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/*"]
  WritePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["dynamodb:ConditionCheckItem", "dynamodb:DeleteItem", "dynamodb:PutItem"]
            Resource: !GetAtt Table.Arn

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

  ReaperFunction:
    Type: AWS::Serverless::Function
    Properties:
      Description: reaper
      Role: !GetAtt WriterRole.Arn
      Timeout: 90
      Environment: {Variables: {CHORUS_COMMAND: reaper}}
      Events:
        Tick: {Type: Schedule, Properties: {Schedule: rate(1 minute)}}

  # Generated from the catalog: `UPDATE=1 cargo test --test generated` rewrites the rest.
