/** OTLP's binary form. The OpenTelemetry packages only write requests, so the fields that we read are declared here. */
import protobuf from 'protobufjs';
import type { JsonObject } from '../../core/log/events.ts';

const { root } = protobuf.parse(`
  syntax = "proto3";
  message Value {
    oneof value {
      string stringValue = 1; bool boolValue = 2; int64 intValue = 3; double doubleValue = 4;
      Values arrayValue = 5; Pairs kvlistValue = 6; bytes bytesValue = 7;
    }
  }
  message Values { repeated Value values = 1; }
  message Pair { string key = 1; Value value = 2; }
  message Pairs { repeated Pair values = 1; }
  message Resource { repeated Pair attributes = 1; }
  message Scope { string name = 1; }

  message traces { repeated ResourceSpans resourceSpans = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopeSpans = 2; }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
  message Span {
    bytes traceId = 1; bytes spanId = 2; bytes parentSpanId = 4; string name = 5;
    fixed64 startTimeUnixNano = 7; fixed64 endTimeUnixNano = 8;
    repeated Pair attributes = 9; repeated Event events = 11; SpanStatus status = 15;
  }
  message Event { string name = 2; repeated Pair attributes = 3; }
  message SpanStatus { string message = 2; int32 code = 3; }

  message logs { repeated ResourceLogs resourceLogs = 1; }
  message ResourceLogs { repeated ScopeLogs scopeLogs = 2; }
  message ScopeLogs { repeated LogRecord logRecords = 2; }
  message LogRecord {
    Value body = 5; repeated Pair attributes = 6; bytes traceId = 9; bytes spanId = 10; string eventName = 12;
  }

  message Status { string message = 2; }
`);

/** Gives the request in the shape of its JSON form. Throws where the bytes are not such a message. */
export function decodeRequest(signal: 'traces' | 'logs', bytes: Uint8Array): JsonObject {
  const type = root.lookupType(signal);
  return type.toObject(type.decode(bytes), { longs: String, bytes: String });
}

/** The body of a refusal. */
export function encodeStatus(message: string): Uint8Array {
  return root.lookupType('Status').encode({ message }).finish();
}
