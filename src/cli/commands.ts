/** Each entry adds its commands to the program. What a command needs is imported when it runs, so that help is quick. */

export const commands = [];
