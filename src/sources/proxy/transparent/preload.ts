/**
 * Loaded into each Node program by `NODE_OPTIONS`, since most of Node's clients ignore the proxy variables. It works
 * below them all: a connection to a read host goes to the proxy instead, and begins with a CONNECT that gets no answer,
 * so the client's own bytes can follow at once. Every other connection is left as it is.
 */
import { appendFileSync } from 'node:fs';
import net from 'node:net';
import tls from 'node:tls';

export interface PreloadSettings {
  port: number;
  authorization: string;
  pattern: string;
  certificate: string;
  passedFile: string;
  /** No connection to a read host is left as it is, since its calls would go live. */
  isReplay?: boolean;
}

type Options = tls.ConnectionOptions & Partial<net.TcpNetConnectOpts>;

/** With one of these the program has said how to connect, in a way that the proxy cannot follow. */
const OWN_WAYS = ['lookup', 'localAddress', 'cert', 'pfx', 'secureContext'] as const;

/** Both `connect`s take options, or a port and a host before them, and a callback last. */
function readArguments(args: unknown[]): { options: Options; callback: (() => void) | undefined } {
  const given = args.flat();
  const [port, host] = given;
  const positional = typeof port === 'object' ? {} : { port: Number(port), host: typeof host === 'string' ? host : '' };
  return {
    options: { ...positional, ...given.find((each): each is Options => typeof each === 'object') },
    callback: given.find((each): each is () => void => typeof each === 'function'),
  };
}

function install({ port, authorization, pattern, certificate, passedFile, isReplay }: PreloadSettings): void {
  const readHosts = new RegExp(pattern);
  const passed = new Set<string>();
  // oxlint-disable-next-line typescript/unbound-method
  const connectPlain = net.Socket.prototype.connect;
  const connectTls = tls.connect;

  function isRead(options: Options): boolean {
    if (options.path || !options.port || Number(options.port) === port) return false;
    const address = `${(options.host || 'localhost').toLowerCase()}:${options.port}`;
    if (readHosts.test(address) && (isReplay || !OWN_WAYS.some((name) => options[name]))) return true;
    try {
      if (!passed.has(address)) appendFileSync(passedFile, `${address}\n`);
    } catch {
      // The capture has ended, and the program goes on.
    }
    passed.add(address);
    return false;
  }

  function divert(socket: net.Socket, options: Options, kind: 'tls' | 'plain', callback?: () => void): net.Socket {
    const host = options.host || 'localhost';
    const authority = `${host.includes(':') ? `[${host}]` : host}:${options.port}`;
    Reflect.apply(connectPlain, socket, [{ host: '127.0.0.1', port }, callback]);
    const headers = `Host: ${authority}\r\nProxy-Authorization: ${authorization}\r\nX-Ray-Preload: ${kind}`;
    socket.setNoDelay().write(`CONNECT ${authority} HTTP/1.1\r\n${headers}\r\n\r\n`);
    return socket;
  }

  net.Socket.prototype.connect = function connect(this: net.Socket, ...args: unknown[]) {
    const { options, callback } = readArguments(args);
    if (!(this instanceof tls.TLSSocket) && isRead(options)) return divert(this, options, 'plain', callback);
    return Reflect.apply(connectPlain, this, args) as net.Socket;
  };

  tls.connect = function connect(...args: unknown[]) {
    const { options, callback } = readArguments(args);
    // Roots that are given in code replace those of the environment, ours among them.
    const trusting = options.ca ? { ...options, ca: [options.ca, certificate].flat() } : options;
    // A client that brings its own socket may have followed the proxy variables itself.
    if (options.socket) return connectTls(trusting, callback);
    if (!isRead(options)) return Reflect.apply(connectTls, tls, args) as tls.TLSSocket;
    const socket = connectTls({ ...trusting, socket: divert(new net.Socket(), options, 'tls') }, callback);
    // Node applies this only to a connection that it makes itself.
    return options.timeout ? socket.setTimeout(options.timeout) : socket;
  };
}

const settings = process.env.AGENT_XRAY_PRELOAD;
if (settings) install(JSON.parse(settings) as PreloadSettings);
